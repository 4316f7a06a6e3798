"""What reading costs: a wide export against the same recording logged as changes, each format, and memory.

    python benchmarks/reading.py [--minutes 90] [--parts wide formats memory]

The recording is of the simulated pipe mill. Its wide form has every tag in every row, 20 ms apart.
"""

import gzip
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
import pyarrow.parquet as pq
from reporting import argument_parser, count, print_hardware, print_table

import passline
from passline.line_cache import user_folder
from passline.replay.inputs import Recording
from passline.replay.run import replay
from passline.simulator import simulate

ROW_US = 20_000
PIECE_ROWS = 100_000
LONG, WIDE = "CSV, changes", "CSV, wide"
AS_TEXT = arrow_csv.ConvertOptions(column_types={"time": pa.timestamp("us", "UTC"), "value": pa.string()})


def pipe_mill():
    sources = [source.text for source in passline.load("pipe-mill").sources if not source.standard]
    return passline.loads("\n".join([*sources, 'time zone "UTC", day first']))


def changes_of(line, minutes, folder):
    simulate(line.plant, "clean", 0, minutes, False).write(folder)
    return arrow_csv.read_csv(folder / "recording" / "signals.csv.gz", convert_options=AS_TEXT)


def widened(changes):
    """In pieces, as the whole may not fit in memory."""
    times_us = changes["time"].cast(pa.int64()).to_numpy()
    places = {tag: np.flatnonzero(pc.equal(changes["tag"], tag)) for tag in changes["tag"].unique().to_pylist()}
    all_us, values = np.arange(times_us[0], times_us[-1] + ROW_US, ROW_US), changes["value"].combine_chunks()
    for rows_us in np.split(all_us, range(PIECE_ROWS, len(all_us), PIECE_ROWS)):
        columns = {"time": pa.array(rows_us, pa.timestamp("us", "UTC"))}
        for tag, own in places.items():
            latest = np.searchsorted(times_us[own], rows_us, side="right") - 1
            columns[tag] = values.take(pa.array(own[latest], mask=latest < 0))
        yield pa.table(columns)


def spelled(table, pattern="%Y-%m-%dT%H:%M:%SZ"):
    """Every cell as text."""
    stamps = pc.strftime(table["time"].cast(pa.timestamp("ms", "UTC")), pattern)
    return {name: (stamps if name == "time" else table[name]).fill_null("") for name in table.column_names}


def as_csv(table):
    return joined(table.column_names, spelled(table).values(), ",").encode()


def as_iba(wide):
    cells = spelled(wide, "%d.%m.%Y %H:%M:%S")
    commas = [pc.replace_substring_regex(cells[name], r"^(-?\d+)\.", r"\1,") for name in wide.column_names[1:]]
    ids = ";".join(["Time", *(f"[0:{number}]" for number in range(len(commas)))])
    return f"{ids}\n{joined(wide.column_names, [cells['time'], *commas], ';')}".replace("\n", "\r\n").encode("utf-16")


def as_trend(changes):
    by_tag = {tag: spelled(changes.filter(pc.field("tag") == tag)) for tag in changes["tag"].unique().to_pylist()}
    rows = max(len(cells["time"]) for cells in by_tag.values())
    columns = [
        pa.chunked_array([*cells[name].chunks, pa.repeat("", rows - len(cells[name]))])
        for cells in by_tag.values()
        for name in ("time", "value")
    ]
    return joined([f"{tag} {word}" for tag in by_tag for word in ("Time", "ValueY")], columns, ",").encode()


def as_json_lines(table):
    members = [
        pc.binary_join_element_wise(f'"{name}":', quote, cells, quote, "")
        for name, cells in spelled(table).items()
        for quote in [pc.if_else(pc.match_substring_regex(cells, r"^-?[0-9.]+$"), "", '"')]
    ]
    return "".join(f"{{{row}}}\n" for row in pc.binary_join_element_wise(*members, ",").to_pylist()).encode()


def as_parquet(table):
    def typed(cells):
        is_numeric = pa.types.is_string(cells.type) and pc.all(pc.match_substring_regex(cells, r"^-?[0-9.]+$")).as_py()
        return cells.cast(pa.float64()) if is_numeric else cells

    pq.write_table(pa.table(list(map(typed, table.columns)), table.column_names), sink := pa.BufferOutputStream())
    return sink.getvalue().to_pybytes()


def joined(header, columns, separator):
    return "\n".join([separator.join(header), *pc.binary_join_element_wise(*columns, separator).to_pylist(), ""])


FORMATS = {
    LONG: lambda changes, wide: as_csv(changes),
    "CSV, changes, gzipped": lambda changes, wide: gzip.compress(as_csv(changes), 4),
    "CSV, changes, sorted by tag": lambda changes, wide: as_csv(changes.sort_by("tag")),
    "CSV, a time column a tag": lambda changes, wide: as_trend(changes),
    "JSON Lines, changes": lambda changes, wide: as_json_lines(changes),
    "Parquet, changes": lambda changes, wide: as_parquet(changes),
    WIDE: lambda changes, wide: as_csv(wide),
    "CSV, wide, gzipped": lambda changes, wide: gzip.compress(as_csv(wide), 1),
    "ibaAnalyzer, wide, UTF-16": lambda changes, wide: as_iba(wide),
    "JSON Lines, wide": lambda changes, wide: as_json_lines(wide),
    "Parquet, wide": lambda changes, wide: as_parquet(wide),
}


def seconds_of(task):
    start = time.perf_counter()
    task()
    return time.perf_counter() - start


def saved(folder, name, changes, wide):
    (path := folder / name).write_bytes(FORMATS[name](changes, wide))
    return path


def compare_wide(line, changes, wide, folder, turns):
    long_path, wide_path = (saved(folder, name, changes, wide) for name in (LONG, WIDE))
    tasks = {
        "Replay of the changes": partial(replay, line, [long_path], folder / "out", force=True),
        "Replay of the wide file": partial(replay, line, [wide_path], folder / "out", force=True),
        "pyarrow reading the wide file": partial(arrow_csv.read_csv, wide_path),
        "The same on one thread": partial(arrow_csv.read_csv, wide_path, arrow_csv.ReadOptions(use_threads=False)),
    }
    times_s = np.median([[seconds_of(task) for task in tasks.values()] for _ in range(turns)], axis=0)
    extra_s = times_s[1] - times_s[0]
    ratios = ["", "", *(f"{extra_s / seconds:.1f}" for seconds in times_s[2:])]
    print_table(
        f"{len(wide):,} rows of {wide.num_columns - 1} tags, {wide_path.stat().st_size / 1e6:.0f} MB. The median of "
        f"{turns} turns. The wide file costs {extra_s:.2f} s more; the goal is at most twice pyarrow's time.",
        ("Task", "Seconds", "The extra cost, in times this"),
        [(name, f"{seconds:.2f}", ratio) for name, seconds, ratio in zip(tasks, times_s, ratios, strict=True)],
    )


def time_formats(line, changes, wide, folder, turns):
    def rows():
        for name in FORMATS:
            path = saved(folder, name, changes, wide)
            read = partial(read_through, line, path)
            seconds = median(seconds_of(read) for _ in range(turns))
            values = len(wide) * (wide.num_columns - 1) if "wide" in name else len(changes)
            yield name, f"{path.stat().st_size / 1e6:.1f}", f"{seconds:.2f}", f"{values / seconds / 1e6:.1f}"
            path.unlink()

    caption = f"From the file to changes in time order, with no tracking. The median of {turns} turns."
    print_table(caption, ("Format", "MB", "Seconds", "Million values a second"), rows())


def read_through(line, path):
    recording = Recording([path], line.plant)
    if not sum(len(batch.times) for batch in recording.batches()) or recording.missing_tags:
        sys.exit(f"{path.name} was not read whole")


def peak_mb(path, folder):
    # A process starts with its parent's peak, so a small one stands in between.
    command = [sys.executable, "-m", "passline", "run", "pipe-mill", path, "--out", folder / "out", "--force"]
    measure = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, stdout=s.DEVNULL); "
    measure += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    return int(subprocess.check_output([sys.executable, "-c", measure, *map(os.fspath, command)])) / 1024


def compare_memory(line, minutes, folder):
    passline.load("pipe-mill", cache=user_folder())  # or the first run would have the checking of the line in it
    lengths, peaks = (minutes, 10 * minutes), {name: [] for name in (LONG, "CSV, changes, sorted by tag", WIDE)}
    for length in lengths:
        changes = changes_of(line, length, folder / f"{length} minutes")
        for name, found in peaks.items():
            with (path := folder / name).open("wb") as file:
                file.writelines(map(as_csv, widened(changes)) if name == WIDE else [FORMATS[name](changes, None)])
            found.append(f"{peak_mb(path, folder):.0f}")
    columns = ("Format", *(f"{length} minutes, MB" for length in lengths))
    print_table("Peak resident memory of `passline run`.", columns, [(name, *found) for name, found in peaks.items()])


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--minutes", type=count, default=90)
    parser.add_argument("--turns", type=count, default=5)
    parser.add_argument(
        "--parts", nargs="+", choices=("wide", "formats", "memory"), default=("wide", "formats", "memory")
    )
    arguments = parser.parse_args()
    line = pipe_mill()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if {"wide", "formats"} & set(arguments.parts):
            changes = changes_of(line, arguments.minutes, folder)
            wide = pa.concat_tables(widened(changes))
        if "wide" in arguments.parts:
            compare_wide(line, changes, wide, folder, arguments.turns)
        if "formats" in arguments.parts:
            time_formats(line, changes, wide, folder, arguments.turns)
        if "memory" in arguments.parts:
            compare_memory(line, arguments.minutes, folder)
    print_hardware()


if __name__ == "__main__":
    main()
