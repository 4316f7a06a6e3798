"""Replay and live running are the same code, however the input is batched and however often anyone looks."""

import gzip
import random
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from plants.runs import line_of, recording_of, scans

import passline
from passline.replay.run import replay
from passline.simulator import simulate


def told(events):
    return [(event.sequence, event.time, event.kind, event.subject, event.rule) for event in events]


def by_scans(name, recording):
    tracker = passline.Tracker(line_of(name))
    return [event for scan in scans(recording) for event in tracker.step(*scan)], tracker.pieces


@pytest.mark.parametrize(("name", "seed"), [("pipe-mill", 31), ("bar-mill", 32)])
def test_any_batching_gives_the_same_events(name, seed):
    recording, rng = recording_of(name, "mixed", seed, 25, cameras=True), random.Random(seed)
    expected, pieces = by_scans(name, recording)
    tracker, events, last = passline.Tracker(line_of(name)), [], None
    for time, values, boxes in scans(recording):
        if last and rng.random() < 0.3:
            events += tracker.step(rng.uniform(last, time))
            assert all(piece.name for piece in tracker.pieces)
        samples = list(values.items())
        while samples:
            size = rng.randint(1, 4)
            events, samples = events + tracker.step(time, dict(samples[:size])), samples[size:]
        events += tracker.step(time, boxes=boxes)
        last = time
    assert len(expected) > 150
    assert events == expected
    assert tracker.pieces == pieces


@pytest.mark.parametrize("scenario", ["mixed", "slow"])
def test_a_file_reduced_to_changes_gives_the_same_events_as_every_sample(tmp_path, scenario):
    simulate(line_of("pipe-mill").plant, scenario, 33, 25, cameras=False).write(tmp_path)
    replay(line_of("pipe-mill"), [tmp_path / "recording"], tmp_path / "result")
    with closing(sqlite3.connect(tmp_path / "result" / "run.sqlite")) as db:
        stored = db.execute("SELECT sequence, time, kind, subject, rule FROM events").fetchall()
        kept = db.execute("SELECT count(*) FROM samples").fetchone()[0]
    recording, tracker = recording_of("pipe-mill", scenario, 33, 25), passline.Tracker(line_of("pipe-mill"))
    samples = sorted(recording.samples, key=lambda sample: sample[:2] if scenario == "slow" else sample[0])
    assert kept < len(samples)
    assert told(event for time, name, value in samples for event in tracker.step(time, {name: value})) == stored


@pytest.mark.parametrize("cut", ["06:11:07.3", "06:19:40"])
def test_a_recording_cut_short_gives_the_same_rows_up_to_the_cut(tmp_path, cut):
    simulate(line_of("pipe-mill").plant, "mixed", 34, 25).write(tmp_path)
    for file in (tmp_path / "recording").rglob("*.gz"):
        header, *rows = gzip.decompress(file.read_bytes()).decode().splitlines(keepends=True)
        short = tmp_path / "short" / file.relative_to(tmp_path / "recording")
        short.parent.mkdir(parents=True, exist_ok=True)
        short.write_bytes(gzip.compress("".join([header, *(row for row in rows if row[11:] < cut)]).encode()))
    results = []
    for name in ("recording", "short"):
        replay(line_of("pipe-mill"), [tmp_path / name], tmp_path / f"{name}-result")
        results.append((tmp_path / f"{name}-result" / "positions.csv").read_text().splitlines())
    whole, early = results
    assert 2000 < len(early) < len(whole)
    assert whole[: len(early)] == early


def test_another_process_gives_the_same_bytes(tmp_path, monkeypatch):
    simulate(line_of("pipe-mill").plant, "mixed", 35, 20).write(tmp_path)
    for hash_seed in "12":
        monkeypatch.setenv("PYTHONHASHSEED", hash_seed)
        command = ["run", "pipe-mill", tmp_path / "recording", "--out", tmp_path / hash_seed]
        subprocess.run([sys.executable, "-m", "passline", *command], check=True, capture_output=True)
    for name in ("positions.csv", "alarms.csv", "pieces.csv"):
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "2" / name).read_bytes()
