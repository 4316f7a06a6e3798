"""A run that was stored in format 1 opens whole."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import expect

from passline.console import export, motion
from passline.console.record import Record
from passline.console.report import report
from passline.replay.store import StoreError

START = 1799042400.0
POSITIONS = """time,piece,area,state,head_m,tail_m,slot,identity,sd_m,held
2027-01-04T06:00:06.000Z,billet-1,belt,arrived,2.000,0.500,,confirmed,0.020,0
2027-01-04T06:00:08.000Z,billet-1,belt,arrived,3.000,1.500,,confirmed,0.020,0
"""


@pytest.fixture
def old_run(tmp_path):
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as db:
        db.executescript((Path(__file__).parents[1] / "replay" / "format_1.sql").read_text())
    (tmp_path / "positions.csv").write_text(POSITIONS)
    return tmp_path


def test_its_plant_and_pictures_are_made_again_and_it_stays_as_it_is(old_run):
    stored = (old_run / "run.sqlite").read_bytes()
    with Record(old_run).reading() as reading:
        assert [item["name"] for item in reading.equipment("detector")] == ["PE1", "PE2", "PE3"]
        (track,) = motion.motion(reading, START, START + 60).tracks
        assert (track.key, track.heads, track.times) == (1, [2, 3, 3], [START + 6, START + 8, START + 10])
        assert all(b"billet-2" in b"".join(write(reading)) for write in export.FORMATS.values())
    assert (old_run / "run.sqlite").read_bytes() == stored


def test_its_report_shows_and_explains_a_piece(old_run, page):
    with Record(old_run).reading() as reading:
        (old_run / "run.html").write_text(report(reading), encoding="utf-8")
    page.goto(f"{(old_run / 'run.html').as_uri()}#at=2027-01-04T06:00:07Z")
    page.locator('#plant [aria-label^="billet-1,"]').click()
    expect(page.locator(".history")).to_contain_text("became weighed")


def test_it_opens_without_its_positions_but_not_with_mangled_ones(old_run):
    (old_run / "positions.csv").write_text(POSITIONS.replace(",", ";"))
    with pytest.raises(StoreError, match="move it away"):
        Record(old_run)
    (old_run / "positions.csv").unlink()
    with Record(old_run).reading() as reading:
        assert "billet-2" in [piece.name for piece in reading.ledger.pieces.values()]
