"""The physics and the automation, on the bundled mills and on small plants of every shape."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import groupby, pairwise

import pytest

from passline.dsl.model import Area, Detector
from passline.simulator import SCENARIOS, simulate

CONVEYOR = """
transfer feed into belt, head at 0 m, named "box", length 1 m
area belt from 0 m to 12 m:
    table B, {drive}
    detector EYE at 6 m{eye}
transfer out from belt, ends as shipped
"""

SHAPES = {
    "bare conveyor": CONVEYOR.format(drive="driven by B_SPEED", eye=""),
    "command drive": CONVEYOR.format(drive="driven by command RUN, 0.5 m/s at 1", eye=", inverted"),
    "resetting encoder": CONVEYOR.format(drive="driven by encoder TURNS * 5 mm, resetting", eye=""),
    "zones and a second belt": """
transfer feed into first, head at 0 m, length 2 m
area first from 0 m to 30 m:
    table A to 10 m, driven by A_SPEED
    table B to 20 m, driven by B_SPEED * -0.5
    table C, driven by C_SPEED
    detector EYE at 15 m
transfer across from first to second, head at 0 m
area second from 0 m to 30 m, with end stop:
    table D, driven by D_SPEED
transfer out from second, when TAKE rises, ends as shipped
""",
    "tandem stands": """
transfer feed into mill, tail at 0 m, length 6 m, when DROP rises
area mill from 0 m to 60 m:
    table A to 15 m, driven by A_SPEED
    table B, driven by B_SPEED
    stand first at 15 m, elongation 1.5, driven by FIRST_SPEED
    stand second at 19 m, elongation 1.4, driven by SECOND_SPEED
    detector EYE at 17 m
transfer out from mill, ends as shipped
simulation:
    second: speed = 1.4 m/s
""",
    "saw in the middle of a table": """
transfer feed into shop, tail at 0 m, length 6 m, parts 3, when DROP rises
area shop from 0 m to 20 m, with end stop:
    table A, driven by command A_RUN, 1 m/s at 1, -1 m/s at 2
    saw blade at 10 m, cutting while CUT
    detector EYE at 14 m
transfer out from shop, when TAKE rises, ends as shipped
""",
    "one motor, a pickup and a side exit": """
piece "early" in belt from 2 m to 3 m
piece "earlier" in rack slot 1
transfer feed into belt, tail at 0 m, length 1 m, when DROP rises
area belt from 0 m to 20 m:
    table A to 5 m, driven by SPEED
    table B, driven by SPEED * 1.5
    detector EYE at 4 m
transfer pick from belt at 12 m to rack, when PICK rises
transfer spill from belt, ends as spilt
area rack with 4 slots, stepped when STEP rises
transfer sample from rack slot 2, when SAMPLE rises, ends as sampled
transfer out from rack, when TAKE rises, ends as shipped
""",
}


def values(run, signal):
    return [(time, value) for time, name, value in run.samples if name == signal]


def lives(run):
    rows = defaultdict(list)
    for row in run.positions:
        rows[row.piece].append(row)
    return rows


def assert_physical(plant, run):
    for _, picture in groupby(run.positions, lambda row: row.time):
        rows = list(picture)
        assert len({row.piece for row in rows}) == len(rows)
        slots = [(row.area, row.slot) for row in rows if row.slot is not None]
        assert len(set(slots)) == len(slots)
        for area in plant.each(Area):
            lying = sorted((row.tail_m, row.head_m) for row in rows if row.area == area.name and row.slot is None)
            assert all(behind[1] <= ahead[0] + 1e-6 for behind, ahead in pairwise(lying))
            assert not (area.end_stop and lying and lying[-1][1] > area.end + 1e-6)
    for life in lives(run).values():
        for before, after in pairwise(life):
            assert after.time - before.time == 1
            if before.area == after.area and before.slot is None:
                assert abs(after.tail_m - before.tail_m) < 4


def assert_detectors_tell_the_truth(plant, run):
    for detector in plant.each(Detector):
        covered = {
            row.time
            for row in run.positions
            if row.area == detector.area and row.tail_m <= detector.position <= row.head_m
        }
        edges = values(run, detector.signal.signal)
        assert len(edges) > 2
        for (start, bit), (end, _) in pairwise(edges):
            for second in range(int(start + 0.999), int(end - 0.05) + 1):
                assert (second in covered) == (bit != detector.signal.inverted), (detector.name, second)


@pytest.mark.parametrize("line", ["pipe-mill", "bar-mill"])
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_scenario_is_physical_and_ships_pieces(bundled_run, line, scenario):
    plant, run = bundled_run(line, scenario)
    assert_physical(plant, run)
    assert sum(fate != "removed" for _, fate in run.fates) >= 5
    assert [sample[0] for sample in run.samples] == sorted(sample[0] for sample in run.samples)


@pytest.mark.parametrize("line", ["pipe-mill", "bar-mill"])
def test_clean_detectors_show_exactly_the_metal(bundled_run, line):
    assert_detectors_tell_the_truth(*bundled_run(line))


@pytest.mark.parametrize("line", ["pipe-mill", "bar-mill"])
def test_states_follow_the_declared_transitions(bundled_run, line):
    plant, run = bundled_run(line)
    changes = {(a.state, b.state) for life in lives(run).values() for a, b in pairwise(life) if a.state != b.state}
    assert all(after in plant.transitions[before] for before, after in changes)
    assert {row.state for row in run.positions} == set(plant.transitions)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_plant_of_any_shape_keeps_flowing(plant_from, shape):
    plant = plant_from(SHAPES[shape])
    run = simulate(plant, minutes=15).collect()
    assert_physical(plant, run)
    assert_detectors_tell_the_truth(plant, run)
    assert {fate for _, fate in run.fates} == plant.fates - {"removed", "unknown"}
    left = [lives(run)[piece][-1].time for piece, _ in run.fates]
    assert max(left) > run.samples[-1][0] - 120


@pytest.mark.parametrize("shape", SHAPES)
def test_faults_never_stop_a_plant_for_good(plant_from, shape):
    often = "simulation:\n    line: jam_chance = 20 %, lift_chance = 20 %, hold_chance = 10 %, hold = 10 s\n"
    plant = plant_from(SHAPES[shape] + often)
    run = simulate(plant, "mixed", minutes=20).collect()
    assert_physical(plant, run)
    assert {"jam", "removed"} <= {anomaly.kind for anomaly in run.anomalies}
    assert max(life[0].time for life in lives(run).values()) > run.samples[-1][0] - 240


def test_a_bar_is_cut_into_the_equal_billets_announced(bundled_run):
    _, run = bundled_run("pipe-mill")
    first = {piece: life[0] for piece, life in lives(run).items()}
    announced = zip(*(values(run, f"RACK_A_{what}") for what in ("ID", "LENGTH", "BILLETS")), strict=True)
    bars = [(name, length_m, count) for (_, name), (_, length_m), (_, count) in announced if f"{name}.{count}" in first]
    assert len(bars) >= 3
    for name, length_m, count in bars:
        billets = [first[f"{name}.{number + 1}"] for number in range(count)]
        equal_m = (length_m - 0.01 * (count - 1)) / count
        assert [row.head_m - row.tail_m for row in billets] == pytest.approx([equal_m] * count, abs=0.01)
        assert lives(run)[name][-1].time == billets[-1].time - 1


def test_the_reversing_stand_elongates_on_each_of_three_passes(bundled_run):
    _, run = bundled_run("bar-mill")
    life = [row for row in lives(run)["B410-001"] if row.area == "mill"]
    spells = [(state, list(rows)) for state, rows in groupby(life, lambda row: row.state)]
    assert [state for state, _ in spells] == ["heated", *["rolling", "rolled"] * 3]
    lengths_m = [rows[0].head_m - rows[0].tail_m for state, rows in spells if state != "rolling"]
    assert [after / before for before, after in pairwise(lengths_m)] == pytest.approx([1.6] * 3, rel=0.03)
    speeds = dict(values(run, "ROUGHER_SPEED"))
    assert [round(speeds[rows[0].time]) for state, rows in spells if state == "rolling"] == [2, -2, 2]


def test_tandem_stands_both_elongate(plant_from):
    last = lives(simulate(plant_from(SHAPES["tandem stands"]), minutes=3).collect())["feed-1"][-1]
    assert last.head_m - last.tail_m == pytest.approx(6 * 1.5 * 1.4, rel=0.04)


def test_no_more_than_three_billets_queue(bundled_run):
    _, run = bundled_run("pipe-mill")
    queued = Counter(row.time for row in run.positions if row.area == "saw" and row.head_m > 38)
    assert max(queued.values()) == 3


def test_an_encoder_counts_the_distance_and_wraps(plant_from):
    plant = plant_from(CONVEYOR.format(drive="driven by encoder TURNS * 5 mm, wrapping at 1000, within 1 %", eye=""))
    run = simulate(plant, minutes=1).collect()
    counts, life = values(run, "TURNS"), lives(run)["box-1"]
    during = [count for time, count in counts if life[0].time <= time <= life[-1].time]
    turned = sum((after - before) % 1000 for before, after in pairwise(during))
    assert turned * 0.005 == pytest.approx(life[-1].head_m - life[0].head_m, rel=0.02)
    assert turned > 1000 > max(during)


def test_a_resetting_encoder_starts_each_run_from_zero(plant_from):
    run = simulate(plant_from(SHAPES["resetting encoder"]), minutes=2).collect()
    restarts = [after for (_, before), (_, after) in pairwise(values(run, "TURNS")) if after < before]
    assert len(restarts) >= 3
    assert max(restarts) < 10


def test_signals_come_in_the_plants_units_and_on_its_scan(plant_from):
    plant = plant_from("scan 250 ms" + CONVEYOR.format(drive="driven by B_SPEED * 0.5", eye=""))
    plant.signals["B_SPEED"] = replace(plant.signals["B_SPEED"], scale=0.001)
    run = simulate(plant, minutes=2).collect()
    assert max(value for _, value in values(run, "B_SPEED")) == pytest.approx(2000, rel=0.02)
    assert {time % 0.25 for time, _ in values(run, "EYE")} == {0}


def test_a_piece_backs_off_and_comes_again(plant_from):
    text = SHAPES["tandem stands"] + "    first: back_off_chance = 100 %, back_off = 4 m\n"
    heads_m = [row.head_m for row in lives(simulate(plant_from(text), minutes=3).collect())["feed-1"]]
    turn = next(number for number, (before, after) in enumerate(pairwise(heads_m)) if after < before)
    assert (heads_m[turn], min(heads_m[turn:])) == pytest.approx((14, 10), abs=0.3)
    assert heads_m[-1] > 60
