"""A piece that comes with no pulse may be from either rack."""

from rules.claims import relies_on
from rules.plants import CONVEYOR, TWO_RACKS


@relies_on("guessed_arrival_is_unproven", "length_tells_rack")
def test_its_length_tells_which_rack_a_piece_came_from(start):
    mill = start(TWO_RACKS)
    mill.announce("A", length=2)
    mill.feed("B", length=2.5, by="feed_b", pulse=0)
    mill.roll(12)
    assert not mill.errors()
    assert not mill.raised


@relies_on("announcement_tells_rack", "mistaken_rack_still_has_its_piece")
def test_the_rack_that_announces_its_next_piece_is_the_one_that_dropped(start):
    mill = start(TWO_RACKS)
    mill.announce("A")
    mill.feed("B", by="feed_b", pulse=0)
    mill.roll(12)
    mill.rest(1)
    assert mill.only_piece.identity == "inferred"
    mill.announce("C", by="feed_b")
    assert not mill.errors()
    mill.feed("A")
    assert not mill.errors()
    assert mill.identities == {"A": "confirmed", "B": "confirmed"}


@relies_on("announcement_proves_arrival", "proven_name_is_confirmed")
def test_a_piece_that_landed_while_the_link_was_down_is_confirmed_by_the_next_announcement(start):
    mill = start(TWO_RACKS)
    mill.announce("A")
    mill.announce("B", by="feed_b")
    with mill.link_down():
        mill.feed("A", then=5)
    mill.wait(2)
    mill.roll(12)
    assert mill.identities == {"A": "inferred"}
    mill.announce("C")
    assert mill.identities == {"A": "confirmed"}


@relies_on("rack_moved_on_unseen")
def test_a_name_that_was_announced_and_never_came_is_raised_for_review(start):
    mill = start(CONVEYOR)
    mill.feed("A")
    mill.announce("B")
    mill.announce("C")
    assert mill.raised == [("review", "feed")]
    assert "B was announced" in mill.told("alarm")[0].detail["advice"]
