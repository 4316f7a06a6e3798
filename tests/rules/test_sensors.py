"""Detectors that stick, and what the line learns of how often they do."""

from rules.claims import relies_on
from rules.plants import CONVEYOR, FURNACE, STRICT
from rules.stories import charge, heat, send_through


def pieces_until_d2_is_reported(mill):
    with mill.stuck(D2=False):
        for count in range(1, 10):
            send_through(mill, f"N{count}")
            if ("sensor", "D2") in mill.alarms:
                return count
    raise AssertionError("D2 is never reported")


def seconds_from_jam_to_alarm(mill, name):
    mill.feed(name)
    mill.roll(12)
    mill.jam(name)
    jammed_at = mill.now
    while ("jam", name) not in mill.alarms and mill.now < jammed_at + 30:
        mill.roll(1)
    seconds = mill.now - jammed_at
    mill.free(name)
    mill.roll(40)
    mill.rest(1)
    return seconds


@relies_on("detector_is_stuck", "stuck_detector_is_bypassed", "detector_follows_piece")
def test_a_dead_detector_is_reported_and_trusted_again_when_it_recovers(start):
    mill = start(CONVEYOR)
    assert 2 <= pieces_until_d2_is_reported(mill) <= 4
    send_through(mill, "A")
    assert mill.raised == [("sensor", "D2")]
    assert not mill.alarms
    assert set(mill.fates.values()) == {"shipped"}


@relies_on("good_passes_lower_rates")
def test_a_dead_detector_is_reported_sooner_on_a_line_that_seldom_misses(start):
    mill = start(CONVEYOR)
    for name in "ABCDEFGH":
        send_through(mill, name)
    assert pieces_until_d2_is_reported(mill) < pieces_until_d2_is_reported(start(CONVEYOR))


@relies_on("learn_miss_rate")
def test_a_detector_is_given_longer_on_a_line_that_often_misses(start):
    mill = start(CONVEYOR)
    for number in range(2):
        for dead in (("D2", "D4", "D6"), ("D3", "D5")):
            with mill.stuck(**dict.fromkeys(dead, False)):
                send_through(mill, f"{dead[0]}-{number}")
    send_through(mill, "A")
    assert pieces_until_d2_is_reported(mill) > pieces_until_d2_is_reported(start(CONVEYOR))


@relies_on("missed_piece_is_carried_off")
def test_a_pickup_detector_is_blamed_when_a_piece_that_it_missed_is_taken(start):
    mill = start(FURNACE + STRICT)
    mill.stick(D4=False)
    charge(mill, "A")
    assert mill.alarms == [("sensor", "D4")]


@relies_on("mishap_excuses_detector")
def test_detectors_are_not_blamed_for_a_piece_that_was_jammed(start):
    mill = start(CONVEYOR + STRICT)
    seconds_from_jam_to_alarm(mill, "A")
    assert mill.raised == [("jam", "A")]


@relies_on("learn_mishap_rate")
def test_a_jam_is_reported_sooner_on_a_line_that_has_had_them(start):
    mill = start(CONVEYOR)
    delays = [seconds_from_jam_to_alarm(mill, name) for name in "ABC"]
    assert delays[-1] < delays[0]


@relies_on("guess_is_never_borne_out", "stuck_detector_undoes_arrival", "piece_never_came")
def test_a_piece_that_only_a_stuck_detector_brought_is_retracted(start):
    mill = start(CONVEYOR)
    mill.stick(D2=True)
    mill.wait(65)
    assert not mill.errors()
    assert mill.fates == {"unknown-1 (retracted)": None}
    assert mill.alarms == [("sensor", "D2")]


@relies_on("landing_is_not_shown")
def test_a_dead_detector_under_the_landing_mark_is_reported(start):
    mill = start(CONVEYOR)
    for count in range(30):
        send_through(mill, f"N{count}")
    mill.stick(D1=False)
    for name in "ABC":
        send_through(mill, name)
    assert mill.alarms == [("sensor", "D1")]
    assert mill.fates["C"] == "shipped"


@relies_on("covering_outlasts_pieces")
def test_a_detector_that_sticks_as_its_piece_leaves_is_reported(start):
    mill = start(CONVEYOR)
    for count in range(30):
        send_through(mill, f"N{count}")
    mill.feed("A")
    mill.roll(8)
    mill.rest(3)
    mill.glitch(0.2, D2=False)
    mill.stick(D2=True)
    mill.roll(5)
    mill.rest(65)
    assert mill.alarms == [("sensor", "D2")]


@relies_on("guess_does_not_arrive", "announced_piece_is_still_to_come")
def test_a_retracted_piece_can_still_come_under_its_own_name(start):
    mill = start(CONVEYOR)
    mill.announce("A")
    mill.stick(D1=True)
    mill.wait(1)
    mill.roll(12)
    mill.rest(1)
    assert not mill.errors()
    mill.feed("A")
    assert not mill.errors()
    assert mill.alarms == [("sensor", "D1")]


@relies_on("stuck_detector_undoes_guess")
def test_a_discharge_guessed_from_a_stuck_detector_is_undone(start):
    mill = start(FURNACE)
    heat(mill, "A")
    mill.stick(E1=True)
    mill.wait(1)
    mill.roll(12, "L1")
    assert not mill.errors()
    assert (mill["A"].state, mill["A"].identity) == ("heating", "confirmed")


@relies_on("stuck_detector_excuses_piece")
def test_a_piece_is_not_doubted_on_the_word_of_a_detector_found_stuck(start):
    mill = start(CONVEYOR + STRICT)
    mill.feed("A")
    mill.roll(4)
    mill.rest(1)
    mill.feed("B")
    mill.roll(4)
    mill.stick(D2=True)
    mill.roll(7)
    assert mill.alarms == [("sensor", "D2")]
    assert mill["B"].identity == "confirmed"


@relies_on("missed_piece_turns_up")
def test_a_detector_is_blamed_only_once_the_piece_that_it_missed_turns_up(start):
    mill = start(CONVEYOR + STRICT)
    mill.stick(D2=False)
    mill.feed("A")
    mill.roll(15)
    assert not mill.alarms
    mill.roll(3)
    assert mill.alarms == [("sensor", "D2")]
