"""A tracker with a store resumes, keeps to its retention, and can be replayed."""

import json
import resource
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from click.testing import CliRunner
from durability.shifts import AT_REST, SHOP, after, correct, crash, cut_bar, loaded, places, pulse, replayed, roll, shop

import passline
from passline.cli.main import main
from passline.journal import writing
from passline.journal.replaying import session_at
from passline.replay.store import StoreReader

KILLS = Path(__file__).parents[2] / "benchmarks" / "kills.py"


def sql(store, statement):
    with closing(sqlite3.connect(store / "journal.sqlite")) as db, db:
        return db.execute(statement).fetchall()


def test_kills_at_random_moments_lose_nothing():
    command = [sys.executable, KILLS, "--kills", "5", "--minutes", "2", "--seed", "1"]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert "| Kills | 5 |" in finished.stdout


@pytest.mark.parametrize("stop", [crash, passline.Tracker.close])
@pytest.mark.parametrize("is_upgraded", [False, True])
def test_it_resumes_with_its_pieces_names_and_deadlines(tmp_path, stop, is_upgraded):
    tracker = shop(tmp_path)
    cut_bar(tracker)
    before = tracker.pieces, tracker.sequence, tracker.now
    stop(tracker)
    if is_upgraded:
        sql(tmp_path, "UPDATE snapshots SET image_key = 'of another release'")
    with shop(tmp_path) as tracker:
        assert (tracker.pieces, tracker.sequence, tracker.now) == before
        assert after(tracker, 30, **AT_REST)[0].sequence == before[1] + 1
        pulse(tracker, "FEED")
        assert set(places(tracker)) == {"hot", "bar-1.1", "bar-1.2", "bar-2"}
        assert [(e.subject, e.time) for e in after(tracker, 100) if e.kind == "alarm"] == [("hot", 1100)]
    stored, again = replayed(tmp_path, tracker.line)
    assert stored == again
    assert [event.sequence for event in stored] == list(range(1, tracker.sequence + 1))


def test_what_changed_while_it_was_down_is_reconciled_and_is_no_edge(tmp_path):
    crash(shop(tmp_path))
    with shop(tmp_path) as tracker:
        after(tracker, 20)
        assert tracker.picture.blind
        assert tracker.pieces[0].identity == "inferred"
        after(tracker, 1, **AT_REST | {"FEED": 1, "STEPS": 1})
        after(tracker, 5)
        assert places(tracker) == {"hot": ("furnace", 3)}
        assert not tracker.picture.blind


def test_a_restart_ends_an_outage_that_is_not_reported_again(tmp_path):
    tracker = shop(tmp_path)
    tracker.link_lost(1001, "old PLC", "timed out")
    tracker.link_lost(1001, "drives", "timed out", ["SPEED"])
    crash(tracker)
    with shop(tmp_path) as tracker:
        tracker.link_lost(1010, "drives", signals=["SPEED"])
        after(tracker, 1, STEPS=0)
        assert (tracker.picture.blind, tracker.alarms) == (True, [("link", "Shop")])
        tracker.link_back(1012, "drives")
        assert (tracker.picture.blind, tracker.alarms) == (False, [])


def test_other_events_from_the_same_inputs_put_names_in_doubt(tmp_path):
    text = SHOP + "L3 rule check:\n when piece p becomes raw\n and is_odd(p)\n then hold p\n"

    def opened(answer):
        def is_odd(piece: passline.Piece) -> bool:
            return answer

        return passline.Tracker(passline.loads(text, [is_odd]), tmp_path)

    tracker = opened(True)
    tracker.step(1000, AT_REST)
    pulse(tracker, "FEED")
    crash(tracker)
    with opened(False) as resumed:
        assert {piece.name: piece.identity for piece in resumed.pieces} == {"hot": "inferred", "bar-1": "inferred"}
        assert [event.sequence for event in resumed.events_after(0)] == list(range(1, resumed.sequence + 1))
        assert resumed.sequence > tracker.sequence


@contextmanager
def full_disk():
    """No file can be written to at all. Python ignores the signal that comes with the error."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def feed_on_a_full_disk(tracker):
    for values in ({"FEED": 1}, {"FEED": 0}, {"SPEED": 1}, {"SPEED": 0}):
        with pytest.raises(passline.StoreError, match="Tracking goes on"), full_disk():
            after(tracker, 1, **values)


@pytest.mark.parametrize("most_waiting", [50_000, 2])
def test_on_a_full_disk_tracking_goes_on_and_its_events_wait(tmp_path, monkeypatch, most_waiting):
    monkeypatch.setattr(writing, "_MOST_WAITING", most_waiting)
    tracker = shop(tmp_path)
    committed = tracker.sequence
    feed_on_a_full_disk(tracker)
    with pytest.raises(passline.StoreError), full_disk():
        correct(tracker, "hold", piece="hot")
    assert (tracker.sequence, tracker.events_after(committed)) == (committed, [])
    assert "can't be written" in tracker.store_fault
    events = after(tracker, 1)
    assert (str(events[0]), events[0].sequence) == ("bar-1 came onto the line", committed + 1)
    assert (tracker.store_fault, tracker.events_after(committed)) == (None, events)
    crash(tracker)
    with shop(tmp_path) as resumed:
        assert resumed.pieces == tracker.pieces
        assert not any(piece.held for piece in resumed.pieces)
    stored, again = replayed(tmp_path, tracker.line)
    assert stored == again
    assert len(stored) == (tracker.sequence if most_waiting > 2 else committed)


def test_only_so_many_events_wait_and_the_loss_of_the_rest_is_told(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "_MOST_WAITING_EVENTS", 1)
    tracker = shop(tmp_path)
    feed_on_a_full_disk(tracker)
    waiting = list(tracker._intake._unsent)
    for values in ({"STEPS": 1}, {"SHIP": 1}, {"SHIP": 0}):
        with pytest.raises(passline.StoreError, match=f"events after {waiting[-1].sequence} are lost"), full_disk():
            after(tracker, 1, **values)
    assert tracker._intake._unsent == waiting == after(tracker, 1)
    assert (waiting[-1].kind, waiting[-1].detail.get("alarm")) == ("alarm", "store")
    (held, *_) = correct(tracker, "hold", piece="bar-1")
    assert held.sequence > waiting[-1].sequence + 1
    crash(tracker)
    with shop(tmp_path) as resumed:
        assert (list(places(resumed)), resumed.sequence) == (["bar-1"], tracker.sequence)
        assert resumed.events_after(waiting[-1].sequence)[0] == held
    stored, again = replayed(tmp_path, tracker.line)
    assert stored == again


def test_a_crash_on_a_full_disk_goes_back_to_the_last_commit(tmp_path):
    tracker = shop(tmp_path)
    feed_on_a_full_disk(tracker)
    with full_disk():
        crash(tracker)
    with shop(tmp_path) as resumed:
        assert (places(resumed), resumed.sequence) == ({"hot": ("furnace", 2)}, tracker.sequence)


@pytest.mark.parametrize("goes_on", [False, True])
def test_an_interrupted_step_is_not_taken_for_a_whole_one(tmp_path, goes_on):
    def check(piece: passline.Piece) -> bool:
        raise KeyboardInterrupt

    line = passline.loads(SHOP + "L3 rule r:\n when piece p becomes raw\n and check(p)\n then hold p\n", [check])
    with passline.Tracker(line, tmp_path) as tracker:
        tracker.step(1000, AT_REST)
        after(tracker, 1, FEED=1)
        with pytest.raises(KeyboardInterrupt):
            after(tracker, 1)
        if goes_on:
            after(tracker, 1, FEED=0)
    with passline.Tracker(line, tmp_path) as resumed:
        assert (resumed.now, len(resumed.pieces)) == ((tracker.now, 2) if goes_on else (1001, 1))


def test_only_one_tracker_writes_to_a_store(tmp_path):
    with shop(tmp_path / "store") as tracker:
        (tmp_path / "link").symlink_to(tmp_path / "store")
        with pytest.raises(passline.StoreError, match="another tracker"):
            shop(tmp_path / "link")
        opening = f"import passline; passline.Tracker(passline.loads(''), {str(tmp_path / 'store')!r})"
        assert (
            "another tracker" in subprocess.run([sys.executable, "-c", opening], capture_output=True, text=True).stderr
        )
        assert pulse(tracker, "FEED")
    with pytest.raises(RuntimeError, match="closed"):
        after(tracker, 1)


def test_a_store_that_is_not_one_is_refused_and_left_alone(tmp_path):
    (tmp_path / "journal.sqlite").write_text("shift notes " * 100)
    with pytest.raises(passline.StoreError, match="not a database"):
        shop(tmp_path)
    with pytest.raises(passline.StoreError, match="must be a folder"):
        shop(tmp_path / "journal.sqlite")
    assert (tmp_path / "journal.sqlite").read_text() == "shift notes " * 100
    shop(tmp_path / "later").close()
    sql(tmp_path / "later", "PRAGMA user_version = 99")
    with pytest.raises(passline.StoreError, match="later Passline"):
        shop(tmp_path / "later")


def test_a_damaged_image_gives_way_to_the_handover(tmp_path):
    shop(tmp_path).close()
    sql(tmp_path, "UPDATE snapshots SET image = substr(image, 1, 500)")
    with shop(tmp_path) as tracker:
        assert places(tracker) == {"hot": ("furnace", 2)}
    sql(tmp_path, "UPDATE snapshots SET image = NULL, handover = substr(handover, 1, 500)")
    with pytest.raises(passline.StoreError, match="damaged"):
        shop(tmp_path)


@pytest.mark.parametrize("retention", [passline.Retention(days=300 / 86_400), passline.Retention(megabytes=0.35)])
def test_retention_bounds_the_store_and_keeps_genealogy(tmp_path, retention):
    with shop(tmp_path, retention=retention) as tracker:
        correct(tracker, "hold", piece="hot")
        kept = []
        for bar in range(1, 41):
            cut_bar(tracker)
            for part in (1, 2):
                correct(tracker, "remove", piece=f"bar-{bar}.{part}")
            for _ in range(15):
                after(tracker, 3)
            kept.append(sql(tmp_path, "SELECT count(*) FROM inputs")[0][0])
        assert max(kept[20:]) < 20 * kept[0]
        first = tracker.why("bar-1.1")
        assert [each.kind for each in first.story] == ["created", "operator", "ended"]
        assert first.story[-1].detail == {"fate": "removed", "identity": "confirmed", "held": False}
        assert first.story[0].detail["parent"] == "bar-1"
        assert "held" in [each.kind for each in tracker.why("hot").story]
        correct(tracker, "release", piece="hot")
        stored, again = replayed(tmp_path, tracker.line)
    assert sql(tmp_path, "SELECT count(*) FROM changes WHERE firing NOT IN (SELECT id FROM firings)") == [(0,)]
    assert stored == again
    assert stored[0].sequence > 1
    assert stored[-1].sequence == tracker.sequence


def test_scans_with_no_news_are_not_written(tmp_path):
    with shop(tmp_path) as tracker:
        for scan in range(1, 500):
            tracker.step(1000 + scan / 50, AT_REST)
        after(tracker, 0.02, SPEED=2.5)
    assert sql(tmp_path, "SELECT count(*) FROM inputs")[0][0] < 15
    named = "SELECT name, value FROM samples JOIN signals ON signal = id WHERE time > 1000"
    assert sql(tmp_path, named) == [("SPEED", 2.5)]


def test_bookmarks_and_events_outlast_a_crash(tmp_path):
    tracker = shop(tmp_path)
    events = pulse(tracker, "FEED")
    tracker.set_bookmark("broker", events[0].sequence)
    crash(tracker)
    with shop(tmp_path) as tracker:
        assert tracker.events_after(tracker.bookmark("broker"), limit=2) == events[1:3]
        assert tracker.bookmark("another") == 0


def test_the_commands_read_a_journal_while_it_is_written(tmp_path):
    def run(*arguments):
        return CliRunner().invoke(main, [arguments[0], str(tmp_path), *arguments[1:]])

    with shop(tmp_path) as tracker:
        cut_bar(tracker)
        correct(tracker, "rename", piece="bar-1", name="B7")
        tracker.reload(loaded(SHOP.replace("wait 100 s", "wait 50 s")))
        roll(tracker, 1)
        assert "shift B" in run("why", "B7.1").output
        printed = run("replay", "--json")
        assert printed.exit_code == 0, printed.output
        assert [json.loads(row)["sequence"] for row in printed.stdout.splitlines()] == [*range(1, tracker.sequence + 1)]
    assert [piece.name for piece in session_at(tmp_path, 1005).world.pieces.values()] == ["hot", "bar-1"]
    with closing(StoreReader(tmp_path)) as store:
        assert store.span() == (1000, tracker.now)
    sql(tmp_path, "UPDATE inputs SET data = replace(data, 'B7', 'B8')")
    differing = run("replay")
    assert differing.exit_code == 1
    assert "B7" in differing.output
    assert "B8" in differing.output


def test_a_correction_that_meets_a_filling_disk_says_that_it_was_made(tmp_path):
    with shop(tmp_path) as tracker:
        after(tracker, 1)
        with pytest.raises(passline.StoreError, match="has been made"), full_disk():
            correct(tracker, "hold", piece="hot")
        assert "hot was held" in map(str, after(tracker, 1))


def test_a_source_whose_signals_had_all_gone_bad_still_blinds_the_line():
    tracker = shop()
    after(tracker, 1, **dict.fromkeys(AT_REST))
    tracker.link_lost(1002, "gateway")
    assert tracker.picture.blind
