"""A run of format 1, which kept neither the plant nor its pictures. Both are made again, from what it did keep."""

import csv
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import orjson

from passline.dsl.diagnostics import LineError
from passline.line import loads
from passline.replay import sheets, tables
from passline.replay.store import StoreError, StoreReader

_COLUMNS = "(time, piece, name, area, state, head_m, tail_m, slot, identity, sd_m, held)"
_LIST = f"INSERT INTO listed VALUES ({', '.join('?' * 11)})"
_IN_ORDER_WITH_DEPARTURES = f"""
    INSERT INTO positions SELECT * FROM listed UNION ALL
    SELECT time + :every_s, piece, name, {", ".join(["NULL"] * 8)}
    FROM (SELECT *, lead(time) OVER (PARTITION BY piece ORDER BY time) AS next FROM listed)
    WHERE coalesce(next - time > 1.5 * :every_s, true) ORDER BY 1
"""
_NAMINGS = f"SELECT time, piece, subject FROM changes JOIN firings ON firing = id WHERE {tables.NAMING}"
_NO_PLANT: dict[str, Any] = {"equipment": [], "states": [], "fates": [], "attributes": {}}
_ROUNDING_S = 1e-3  # of a time in positions.csv


def plant_of(store: StoreReader) -> dict[str, Any]:
    """A line that called functions of its own can't be checked without them, and is shown with no equipment."""
    texts = [text for (text,) in store.db.execute("SELECT text FROM sources WHERE NOT standard")]
    try:
        return dict(orjson.loads(tables.run_row(loads("\n".join(texts)))[-1]))
    except LineError:
        return _NO_PLANT


def copy_with_positions(store: StoreReader, copy: Path) -> float:
    """They come from the positions.csv beside it, if that is still there. Gives the time between two pictures."""
    sheet = store.path.with_name(sheets.POSITIONS)
    with closing(sqlite3.connect(copy)) as db:
        store.db.backup(db)
        db.executescript(f"CREATE TABLE positions {_COLUMNS}; CREATE TEMP TABLE listed {_COLUMNS}")
        try:
            db.executemany(_LIST, _position_rows(store, sheet) if sheet.is_file() else ())
        except (KeyError, TypeError, ValueError, csv.Error):
            raise StoreError(f"{sheet} is not as `passline run` wrote it: restore it, or move it away") from None
        gaps = "SELECT time - lag(time) OVER (ORDER BY time) AS gap FROM (SELECT DISTINCT time FROM listed)"
        (every_s,) = db.execute(f"SELECT coalesce(round(min(gap), 3), 1) FROM ({gaps})").fetchone()
        db.execute(_IN_ORDER_WITH_DEPARTURES, {"every_s": every_s})
        db.commit()
    return float(every_s)


def _position_rows(store: StoreReader, sheet: Path) -> Iterator[tables.Row]:
    """The sheet has names alone, and a name means the piece that took it last."""
    namings = store.db.execute(f"{_NAMINGS} AND piece IS NOT NULL ORDER BY changes.rowid DESC").fetchall()
    bearers: dict[str, tuple[int, str]] = {}
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        for stamp, rows in groupby(csv.DictReader(file), itemgetter("time")):
            time = datetime.fromisoformat(stamp).timestamp()
            while namings and namings[-1][0] <= time + _ROUNDING_S:
                _, key, name = namings.pop()
                bearers[sheets.cell(name)] = key, name
            yield from ((time, *bearers[row["piece"]], *_place(row)) for row in rows)


def _place(row: dict[str, str]) -> tuple[object, ...]:
    head_m, tail_m, sd_m = (float(row[name]) if row[name] else None for name in ("head_m", "tail_m", "sd_m"))
    slot = int(row["slot"]) if row["slot"] else None
    return row["area"], row["state"] or None, head_m, tail_m, slot, row["identity"], sd_m, int(row["held"])
