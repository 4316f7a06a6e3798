"""The link to the PLC is lost, and the picture is reconciled when it is back."""

from rules.claims import relies_on
from rules.plants import CONVEYOR, SAW, STAND, STRICT


@relies_on("link_is_lost", "link_is_back", "no_name_is_sure_while_blind", "piece_at_rest_is_sure_again")
def test_no_name_is_confirmed_while_the_link_is_down(start):
    mill = start(CONVEYOR)
    mill.feed("A")
    with mill.link_down():
        mill.wait(5)
        assert mill.alarms == [("link", "plc")]
        assert mill.identities == {"A": "inferred"}
    mill.wait(2)
    assert not mill.alarms
    assert mill.identities == {"A": "confirmed"}


@relies_on("blind_reckoning_is_a_branch")
def test_a_piece_that_stopped_unseen_before_a_stand_is_not_left_rolled(start):
    mill = start(STAND)
    mill.feed("A")
    mill.roll(3)
    with mill.link_down():
        mill.roll(2)
        mill.rest(20)
    mill.roll(3)
    assert not mill.errors()
    assert mill["A"].state == "raw"


@relies_on("blindness_excuses_detector")
def test_a_detector_is_not_blamed_for_an_edge_that_was_due_as_the_link_went(start):
    mill = start(CONVEYOR + STRICT)
    mill.feed("A")
    mill.roll(6.9)
    with mill.link_down():
        mill.roll(8)
    mill.roll(4)
    assert not mill.errors()
    assert mill.raised == [("link", "plc")]


@relies_on("blind_reckoning_is_no_promise")
def test_a_detector_is_not_blamed_for_a_piece_that_passed_while_the_link_was_down(start):
    mill = start(CONVEYOR + STRICT)
    mill.feed("A", length=1.1)
    mill.roll(5.94)
    with mill.link_down():
        mill.roll(2)
        mill.roll(1, speed=1.3)
    mill.roll(6, speed=2.5)
    assert not mill.errors()
    assert mill.raised == [("link", "plc")]


@relies_on("picture_is_reconciled", "level_is_claimed")
def test_a_piece_that_stopped_over_a_detector_while_the_link_was_down_is_put_back(start):
    mill = start(CONVEYOR)
    mill.feed("A")
    mill.roll(7.5)
    with mill.link_down():
        mill.rest(10)
    mill.wait(2)
    assert not mill.errors(within=1.5)
    assert not mill.alarms


@relies_on("uncut_bar_waits_at_saw", "uncut_bar_is_put_back")
def test_a_bar_that_stopped_at_the_saw_while_the_link_was_down_is_shown_there(start):
    mill = start(SAW)
    mill.stick(D2=None)
    mill.feed("A", length=6.01, parts=2)
    mill.roll(9)
    with mill.link_down():
        mill.roll(2)
        mill.rest(12)
    mill.wait(1)
    assert not mill.errors()
    mill.cut()
    assert not mill.errors()
