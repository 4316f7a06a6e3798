"""Which of a camera's views reach the rules."""

import passline

BELT = """
use tracking
states raw
area belt from 0 m to 40 m:
    table rollers, driven by SPEED
piece "A" is raw in belt from 2 m to 4 m
camera eye:
    sees belt from 0 m to 40 m
    point (0 m, -1 m) is pixel (0, 100)
    point (40 m, -1 m) is pixel (2000, 100)
    point (40 m, 1 m) is pixel (2000, 0)
    point (0 m, 1 m) is pixel (0, 0)

attribute reported in s
L3 rule note_report:
    when sighting of piece p
    then set p.reported to now
"""


def seconds_reported(speed, tail_at):
    """Of those from 10 to 21, when the tracker has settled down."""
    tracker, reported = passline.Tracker(passline.loads(BELT)), set()
    for tick in range(110):
        now = tick / 5
        tracker.step(now, {"SPEED": speed}, {"eye": [(50 * tail_at(now), 45, 100, 10, 0.9)]})
        reported.add(round(tracker.pieces[0].attributes["reported"] or 0))
    return sorted(second for second in reported if second >= 10)


def test_a_piece_that_moves_as_reckoned_is_reported_in_every_third_view():
    seconds = seconds_reported(1.0, lambda now: 2 + now)
    assert seconds == list(range(seconds[0], 22, 3))


def test_a_piece_that_slips_is_reported_in_the_next_view():
    for slipped_at in (12.1, 13.1, 14.1):
        assert round(slipped_at + 0.9) in seconds_reported(1.0, lambda now, at=slipped_at: 2 + now - 0.2 * (now > at))


def test_a_resting_piece_is_reported_only_when_it_is_out_of_place():
    assert seconds_reported(0.0, lambda now: 2) == []
    assert seconds_reported(0.0, lambda now: 2 + 0.3 * (now > 14.1))[0] == 15
