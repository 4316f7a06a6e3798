"""Camera tracks correct the reckoning, and tell whether a piece is there at all."""

from rules.claims import relies_on
from rules.plants import CONVEYOR, FILMED_CONVEYOR, FILMED_FURNACE, SAW, camera
from rules.stories import queue_up

NARROW_VIEW = CONVEYOR + camera("entry", 15, 24)


@relies_on("new_track_finds_piece", "track_anchors_piece")
def test_a_camera_keeps_a_piece_in_place_between_detectors(start):
    mill = start(FILMED_CONVEYOR)
    mill.stick(D2=None)
    mill.floor.grip = 1.025
    mill.feed("A")
    mill.roll(15)
    assert not mill.errors(within=0.08)


@relies_on("track_leaves_reckoning", "camera_overrules_reckoning")
def test_a_camera_follows_a_piece_that_slips(start):
    mill = start(FILMED_CONVEYOR)
    mill.feed("A")
    mill.roll(10)
    mill.floor.grip = 0.7
    mill.roll(2)
    mill.floor.grip = 1.0
    mill.roll(4)
    assert not mill.errors(within=0.15)
    assert not mill.raised


@relies_on("camera_bears_out_piece")
def test_a_camera_confirms_a_piece_that_came_by_a_guess(start):
    mill = start(FILMED_CONVEYOR)
    mill.feed("A", pulse=0)
    mill.stick(D1=None)
    assert mill.identities == {"A": "inferred"}
    mill.roll(6)
    assert mill.identities == {"A": "confirmed"}


@relies_on("camera_measures_length")
def test_a_camera_sees_that_a_piece_is_not_as_long_as_its_name_says(start):
    mill = start(FILMED_CONVEYOR)
    mill.stick(D1=None, D2=None, LENGTH=2.6)
    mill.feed("A", length=2)
    mill.roll(12)
    assert (mill["A"].identity, mill["A"].held) == ("ambiguous", True)


@relies_on("camera_sees_queue_move_up")
def test_a_queue_that_is_seen_to_move_up_has_lost_its_front(start):
    mill = start(FILMED_FURNACE.replace("to 21 m", "to 17.5 m"))
    mill.stick(D4=None)
    for name in "ABC":
        queue_up(mill, name)
    mill.transfer("charge", pulse=0, then=5)
    assert not mill.errors()


@relies_on("camera_sees_stall", "stall_is_a_jam", "camera_sees_piece_come_free")
def test_a_jam_in_view_is_reported_where_it_is_and_cleared_when_it_ends(start):
    mill = start(FILMED_CONVEYOR)
    mill.feed("A")
    mill.roll(12)
    mill.jam("A")
    mill.roll(8)
    assert not mill.errors()
    assert mill.alarms == [("jam", "A")]
    mill.free("A")
    mill.roll(4)
    assert not mill.errors(within=0.2)
    assert not mill.alarms


@relies_on("gone_from_view_is_doubted", "absent_piece_branches", "track_fits_no_piece", "stray_track_is_claimed")
def test_a_piece_that_comes_into_view_late_is_doubted_and_then_found(start):
    mill = start(NARROW_VIEW)
    mill.stick(D3=None, D4=None, D5=None)
    mill.feed("A", length=4)
    mill.roll(9.5)
    mill.jam("A")
    mill.roll(9)
    assert mill["A"].identity == "inferred"
    mill.free("A")
    mill.roll(7)
    assert not mill.errors(within=0.2)
    assert mill["A"].identity == "confirmed"


@relies_on("stray_track_means_transfer")
def test_a_landing_that_only_a_camera_shows_brings_the_announced_piece(start):
    mill = start(CONVEYOR + camera("entry", 0, 9))
    mill.stick(D1=False)
    mill.feed("A", pulse=0, then=7)
    assert not mill.errors()


@relies_on("witnesses_disagree", "vote_on_contested_piece", "gone_from_rest_means_lifted")
def test_a_piece_that_goes_from_view_at_rest_was_lifted(start):
    mill = start(FILMED_CONVEYOR)
    mill.feed("A")
    mill.roll(12)
    mill.rest(10)
    mill.lift("A")
    mill.wait(10)
    assert not mill.errors()
    assert mill.alarms == [("removed", "A")]


def test_a_piece_that_is_hidden_for_a_moment_is_still_there(start):
    mill = start(FILMED_CONVEYOR)
    mill.feed("A")
    mill.roll(12)
    mill.rest(10)
    mill.floor.metal["A"].hidden = True
    mill.wait(2)
    mill.floor.metal["A"].hidden = False
    mill.wait(10)
    assert not mill.errors()
    assert not mill.raised


@relies_on("gone_from_pickup_means_transfer", "camera_bears_out_transfer")
def test_a_piece_that_goes_from_view_at_a_pickup_was_transferred(start):
    mill = start(FILMED_FURNACE)
    mill.stick(D4=None)
    queue_up(mill, "A")
    mill.transfer("charge", pulse=0, then=10)
    assert not mill.errors()
    assert mill.identities == {"A": "confirmed"}


@relies_on("camera_is_blind", "camera_is_back")
def test_a_blind_camera_is_not_an_empty_table(start):
    mill = start(FILMED_CONVEYOR)
    mill.feed("A")
    mill.roll(12)
    mill.filming = False
    mill.rest(20)
    assert not mill.errors()
    assert mill.alarms == [("camera", "C1")]
    mill.filming = True
    mill.wait(3)
    assert not mill.alarms


@relies_on("joined_sighting_says_nothing")
def test_one_box_on_two_pieces_that_touch_changes_neither(start):
    mill = start(FILMED_FURNACE)
    queue_up(mill, "A")
    mill.feed("B", length=1.2)
    mill.floor.metal["B"].hidden = True
    mill.roll(15.8, "T1", "T2")
    mill.floor.metal["B"].hidden, mill.joins_boxes = False, True
    mill.wait(10)
    assert not mill.errors()
    assert not mill.alarms


@relies_on("camera_sees_cut")
def test_a_cut_with_no_signal_is_seen_when_the_part_goes_on_alone(start):
    mill = start(SAW + camera("entry", 4, 28))
    mill.stick(SAW_DOWN=False, SAW_CURRENT=0, D2=None)
    mill.feed("A", length=6.01, parts=2)
    mill.roll(11)
    mill.rest(1)
    mill.cut()
    mill.roll(9, "T2")
    assert not mill.errors(within=0.2)
    assert not mill.raised


@relies_on("track_is_the_neighbours")
def test_a_track_that_slides_onto_the_piece_ahead_moves_neither(start):
    mill = start(FILMED_FURNACE)
    queue_up(mill, "A", length=1.2)
    queue_up(mill, "B", length=1.2)
    front, back = mill.floor.metal["A"], mill.floor.metal["B"]
    front.hidden = True
    mill.wait(1.6)  # so that the whole slide falls between two of the camera's reports
    for _ in range(5):
        back.box_off_by += 0.24
        mill.wait(0.2)
    mill.wait(1)
    front.hidden, back.box_off_by = False, 0.0
    mill.wait(8)
    assert not mill.errors()
    assert not mill.raised
