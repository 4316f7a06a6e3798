"""What the console tells of a run agrees with the run's own files."""

import csv
import shutil
import sqlite3
from collections import defaultdict
from contextlib import closing
from datetime import datetime

import httpx
import numpy as np
import pytest
from click.testing import CliRunner

import passline
from passline.cli.main import main
from passline.console import motion
from passline.console.record import Record
from passline.replay.run import replay
from passline.simulator import simulate
from passline.wording import stamp


def rows_of(file):
    with file.open(encoding="utf-8-sig", newline="") as opened:
        return list(csv.DictReader(opened))


@pytest.fixture(scope="module")
def mill(tmp_path_factory):
    folder, line = tmp_path_factory.mktemp("mill"), passline.load("pipe-mill")
    simulate(line.plant, "faults", seed=1, minutes=24).write(folder)
    replay(line, [folder / "recording"], folder / "result")
    return folder / "result"


@pytest.fixture(scope="module")
def client(serving, mill):
    with serving(mill) as url, httpx.Client(base_url=f"{url}/api", trust_env=False, timeout=60) as client:
        yield client


def picture_at(tracks, time):
    for track in tracks:
        if track["times"][0] <= time and (time < track["times"][-1] or track["goes_on"]):
            what = (track["name"], track["area"], track["state"] or "", track["identity"], str(int(track["held"])))
            yield *what, round(float(np.interp(time, track["times"], track["heads"])), 1)


def test_any_stretch_of_motion_gives_the_pictures_of_positions_csv(client, mill):
    pictures = defaultdict(dict)
    for row in rows_of(mill / "positions.csv"):
        what = tuple(row[name] for name in ("piece", "area", "state", "identity", "held"))
        pictures[datetime.fromisoformat(row["time"]).timestamp()][what] = float(row["slot"] or row["head_m"])
    times = sorted(pictures)
    for start in times[::97]:
        tracks = client.get("motion", params={"start": start, "end": start + 45}).json()["tracks"]
        for time in (time for time in times if start <= time <= start + 45):
            shown = {piece[:-1]: piece[-1] for piece in picture_at(tracks, time)}
            assert shown == pytest.approx(pictures[time], abs=0.06), stamp(time)


def test_a_long_stretch_is_thinned_and_keeps_every_piece(mill, monkeypatch):
    monkeypatch.setattr(motion, "_MOST_STEPS", 300)
    with Record(mill).reading() as reading:
        whole, thinned = (motion.motion(reading, 0, reading.end, limit_s) for limit_s in (3600, 60))
    points = [sum(len(track.times) for track in each.tracks if not track.in_slots) for each in (whole, thinned)]
    assert points[1] < points[0] / 3
    assert {track.key for track in thinned.tracks} == {track.key for track in whole.tracks}


def test_alarms_are_those_of_alarms_csv(client, mill):
    written = [(row["time"], row["kind"], row["subject"], row["cleared"]) for row in rows_of(mill / "alarms.csv")]
    told = client.get("alarms").json()
    assert written
    assert written == [
        (stamp(each["raised"]), each["kind"], each["subject"], stamp(each["cleared"]) if each["cleared"] else "")
        for each in told
    ]


def test_exported_pieces_are_those_of_pieces_csv(client, mill):
    columns = ("piece", "parent", "fate", "state", "identity", "held", "created", "furnace_time")
    exported = csv.DictReader(client.get("export/pieces.csv").content.decode("utf-8-sig").splitlines())
    written = rows_of(mill / "pieces.csv")
    assert sorted([row[name] for name in columns] for row in exported) == sorted(
        [row[name] for name in columns] for row in written
    )


def test_genealogy_runs_both_ways(client):
    *_, part = client.get("pieces", params={"search": ".2"}).json()["pieces"]
    family = client.get(f"pieces/{part['key']}").json()["family"]
    bar = part["name"].removesuffix(".2")
    assert family["name"] == bar
    assert [child["name"] for child in family["children"]][:2] == [f"{bar}.1", f"{bar}.2"]


def test_sensors_and_sightings_are_counted_from_the_trace(client, mill):
    now = client.get("now").json()
    whole = {"start": now["start"], "end": now["time"]}
    sensors = {sensor["name"]: sensor for sensor in client.get("sensors", params=whole).json()["sensors"]}
    with closing(sqlite3.connect(mill / "run.sqlite")) as db:
        (frames,) = db.execute(
            "SELECT count(*) FROM frames WHERE camera = 'C1' AND time >= ?", (now["start"],)
        ).fetchone()
    assert sensors["C1"]["readings"] == frames
    assert 0 < sensors["PC4"]["fixes"] <= sensors["PC4"]["readings"]
    assert 0 < sensors["PC4"]["sd_m"] <= abs(sensors["PC4"]["worst_m"])
    for track in client.get("motion", params=whole).json()["tracks"]:
        assert not (track["in_slots"] and track["sightings"])
    assert any(frame["boxes"] for frame in client.get("cameras/C1/frames", params=whole).json()["frames"])


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("pieces/99999999999999999999", 404),
        ("firings/99999999999999999999", 404),
        ("firings/0", 404),
        ("sources/none", 404),
        ("cameras/C9/frames?start=0&end=1", 404),
        ("cameras/C1/video", 404),
        ("motion?start=nan&end=1", 422),
        ("motion?start=0&end=1e300", 422),
        ("motion?start=5&end=1", 200),
        ("sensors?start=1e300&end=1e300", 200),
    ],
)
def test_an_odd_request_gets_a_plain_answer(client, path, status):
    assert client.get(path).status_code == status


def test_every_route_is_described(client):
    described = client.get(client.base_url.join("/openapi.json")).json()
    assert {"/api/line", "/api/motion", "/api/pieces/{key}", "/api/sensors"} <= described["paths"].keys()
    assert described["components"]["schemas"]["Dossier"]["properties"].keys() == client.get("pieces/1").json().keys()


def test_a_folder_that_cannot_be_shown_is_refused_with_the_reason(tmp_path):
    assert "has no run.sqlite" in CliRunner().invoke(main, ["view", str(tmp_path)]).output
    (tmp_path / "run.sqlite").write_text("time,piece\n" * 100)
    assert "is not a result of Passline" in CliRunner().invoke(main, ["view", str(tmp_path)]).output


def test_a_report_replaces_no_file_unasked_and_can_cover_part_of_a_run(mill, tmp_path):
    def report(name, *options):
        return CliRunner().invoke(main, ["report", str(mill), "--out", str(tmp_path / name), *options])

    shutil.copy(mill / "alarms.csv", tmp_path / "taken.html")
    assert "--force" in report("taken.html").output
    assert "nothing between" in report("none.html", "--from", "06:10:00", "--to", "06:05:00").output
    assert report("part.html", "--to", "06:02:00").exit_code == report("whole.html").exit_code == 0
    assert (tmp_path / "part.html").stat().st_size < (tmp_path / "whole.html").stat().st_size - 100_000
