import random
from statistics import mean

import pytest

from passline.perception.cameras.calibration import Calibration
from passline.perception.cameras.watch import CameraNetwork, CameraSetup, Lane

OVERHEAD = Calibration.from_pose(1000.0, (0.0, 500.0), (0.0, 0.0, 10.0), (0.0, 0.0))  # 100 px a metre.
SD_M = 0.012


class Bench:
    """Cameras over one table, fed five frames a second."""

    def __init__(self, seed, odometer=lambda stamp: 0.0, ranges=((0.0, 20.0),)):
        self.rng = random.Random(seed)
        self.ranges = {f"C{index}": extent for index, extent in enumerate(ranges)}
        setups = [CameraSetup(name, OVERHEAD, [Lane("table", 0.0, *at, 0.2)]) for name, at in self.ranges.items()]
        self.network = CameraNetwork(setups, lambda camera, area, x, start, end: odometer(end) - odometer(start))

    def box(self, tail_m, head_m, y_m=0.0):
        left, right = (100.0 * (x + self.rng.gauss(0.0, SD_M)) for x in (tail_m, head_m))
        return left, 490.0 - 100.0 * y_m, right - left, 20.0, 0.85

    def run(self, seconds, extents_at, start=0.0):
        views = []
        for frame in range(round(5 * start), round(5 * (start + seconds))):
            extents = extents_at(frame / 5)
            for name, (from_m, to_m) in self.ranges.items():
                clipped = [(max(tail_m, from_m), min(head_m, to_m), *y) for tail_m, head_m, *y in extents]
                boxes = [self.box(*extent) for extent in clipped if extent[1] - extent[0] > 0.3]
                views += self.network.frame(name, frame / 5, boxes)
        return views

    def sometimes_joined(self, extents):
        return [(extents[0][0], extents[-1][1])] if self.rng.random() < 0.35 else extents


@pytest.fixture(params=range(5))
def seed(request):
    return request.param


def numbers(views):
    return {sighting.track for view in views for sighting in view.sightings}


def extents(view):
    return [end for sighting in view.sightings for end in (sighting.tail_m, sighting.head_m)]


def near(*ends_m):
    return pytest.approx(list(ends_m), abs=0.15)


def test_an_empty_lane_is_reported_once_a_second():
    views = Bench(0).run(4.1, lambda t: [])
    assert [(view.stamp, view.sightings) for view in views] == [(1.0, []), (2.0, []), (3.0, [])]
    assert [view.frames for view in views] == [6, 5, 5]


def test_a_passing_piece_gives_only_true_ends(seed):
    views = Bench(seed, lambda t: 2.06 * t).run(20, lambda t: [(2.0 * t - 8.0, 2.0 * t - 2.0)])
    sightings = [sighting for view in views for sighting in view.sightings]
    errors = [x - (2.0 * t - 2.0) for sighting in sightings for t, x in sighting.heads]
    errors += [x - (2.0 * t - 8.0) for sighting in sightings for t, x in sighting.tails]
    assert numbers(views) == {1}
    assert len(errors) > 90
    assert max(map(abs, errors)) < 5 * SD_M
    assert abs(mean(errors)) < 0.004
    assert views[-1].sightings == []


def test_noise_is_measured():
    views = Bench(0).run(400, lambda t: [(5.0, 8.0)])
    assert views[-1].sightings[0].sd_m == pytest.approx(SD_M, rel=0.2)


def test_glare_and_repeated_boxes_make_no_tracks(seed):
    bench = Bench(seed)

    def boxes(t):
        x = bench.rng.uniform(0.0, 18.0)
        glare = (x, x + bench.rng.uniform(0.5, 3.0), bench.rng.uniform(-1.0, 1.0))
        return [(5.0, 8.0), (5.0, 8.0)] + [glare] * (bench.rng.random() < 0.3)

    assert numbers(bench.run(200, boxes)) == {1}


def test_two_frames_do_not_pass_the_vote():
    assert not numbers(Bench(0).run(3, lambda t: [(5.0, 8.0)] * (0.7 < t < 1.1)))


def test_a_joined_box_keeps_every_track_and_gives_the_outer_ends(seed):
    queue = [(5.0, 8.0), (8.0, 11.0), (11.0, 14.0)]
    views = Bench(seed, lambda t: 0.6 * t).run(20, lambda t: queue if t < 3 else [(5.0, 14.0)])
    counts = [(seen.seen, len(seen.tails), len(seen.heads)) for seen in views[-1].sightings]
    assert counts == [(5, 5, 0), (5, 0, 0), (5, 0, 5)]
    assert extents(views[-1]) == near(5, 8, 8, 11, 11, 14)
    assert len(numbers(views)) == 3


def test_pieces_first_seen_joined_are_parted(seed):
    bench = Bench(seed)
    views = bench.run(10, lambda t: [(5.0, 11.0)] if t < 2 else bench.sometimes_joined([(5.0, 8.0), (8.0, 11.0)]))
    assert extents(views[-1]) == near(5, 8, 8, 11)


@pytest.mark.parametrize("speed", [0.6, 1.5])
def test_a_queue_closes_up_without_stale_or_swapped_tracks(seed, speed):
    bench = Bench(seed, lambda t: speed * t)

    def queue(t):
        moved = min(max(speed * (t - 5.0), 0.0), 2.4)
        waiting = [(10.0 + moved, 12.4 + moved), (12.4 + moved, 14.8 + moved)] + [(14.8, 17.2)] * (t < 5)
        return waiting if t < 2 else bench.sometimes_joined(waiting)

    views = bench.run(14, queue)
    rear, middle, front = (sighting.track for sighting in views[3].sightings)
    assert [sighting.track for sighting in views[-1].sightings] == [rear, middle]
    assert extents(views[-1]) == near(12.4, 14.8, 14.8, 17.2)
    assert [seen.seen for view in views[5:] for seen in view.sightings if seen.track == front] == [0, 0]


def test_a_vanished_piece_is_not_revived_once_another_has_entered_its_place():
    def queue(t):
        moved = min(max(0.6 * (t - 3.0), 0.0), 2.4)
        return [(5.0 + moved, 7.4 + moved)] + [(7.4, 9.8)] * (t < 3.1 or t == 4.4)

    views = Bench(0, lambda t: 0.6 * t).run(8, queue)
    assert [seen.seen for view in views[3:] for seen in view.sightings if seen.track == 2] == [0, 0]


def test_the_rest_of_a_cut_bar_keeps_its_track(seed):
    views = Bench(seed).run(9, lambda t: [(2.0, 11.0)] if t < 4 else [(2.0, 8.0), (4.0 + t, 7.0 + t)])
    assert [sighting.track for sighting in views[-1].sightings] == [1, 2]
    assert extents(views[-1]) == near(2, 8, 12, 15)
    assert all(abs(x - 8.0) < 0.1 for _, x in views[-1].sightings[0].heads)


def test_a_piece_keeps_its_track_through_a_stand_and_into_an_end_stop(seed):
    def piece(t):
        rolled = min(max(t - 3.0, 0.0), 2.0)
        free = min(t, 3.0) + min(max(t - 5.0, 0.0), 2.0)
        return [(1.0 + 2.0 * free + 1.2 * rolled, 4.0 + 2.0 * free + 2.7 * rolled)]

    views = Bench(seed, lambda t: 2.0 * t).run(12, piece)
    assert numbers(views) == {1}
    assert all(view.sightings[0].seen >= 5 for view in views)
    assert extents(views[-1]) == near(13.4, 19.4)


def test_look_alikes_keep_their_numbers_when_the_table_reverses_unseen(seed):
    def odometer(t):
        return 1.5 * (min(t, 3.0) - min(max(t - 4.0, 0.0), 3.0))

    def pieces(t):
        return [] if 3 < t < 9 else [(x + odometer(t), x + 2.4 + odometer(t)) for x in (2.0, 5.0, 8.0)]

    views = Bench(seed, lambda t: 1.03 * odometer(t)).run(12, pieces)
    assert views[6].sightings == []
    assert [seen.track for seen in views[-1].sightings] == [seen.track for seen in views[1].sightings] == [1, 2, 3]


def test_a_number_is_not_given_to_a_later_piece():
    assert numbers(Bench(0).run(30, lambda t: [(5.0, 8.0)] * (not 3 < t < 20))) == {1, 2}


@pytest.mark.parametrize("overlap_m", [0.5, 6.0])
def test_overlapping_cameras_agree_on_numbers(seed, overlap_m):
    bench = Bench(seed, lambda t: 2.0 * t, ranges=((0.0, 10.0 + overlap_m), (10.0, 30.0)))
    views = bench.run(13, lambda t: [(x + 2.0 * t, x + 2.4 + 2.0 * t) for x in (-7.0, -4.0, -1.0)])
    assert [seen.track for seen in views[-1].sightings] == [3, 2, 1]
    assert numbers(views) == {1, 2, 3}


def test_a_blind_spell_leaves_no_stale_tracks_and_no_empty_view():
    bench = Bench(0)
    bench.run(3, lambda t: [(5.0, 8.0)])
    views = bench.run(2, lambda t: [(12.0, 15.0)], start=200.0)
    assert [extents(view) for view in views] == [near(12, 15)]


def test_a_clock_set_back_does_not_stop_the_views():
    bench = Bench(0)
    bench.run(3, lambda t: [(5.0, 8.0)], start=500.0)
    assert extents(bench.run(2, lambda t: [(5.0, 8.0)])[0]) == near(5, 8)


def test_each_box_goes_to_the_nearest_lane():
    bench = Bench(0)
    lanes = [Lane("a", 0.0, 0.0, 20.0, 0.2), Lane("b", 0.3, 0.0, 20.0, 0.2)]
    network = CameraNetwork([CameraSetup("C", OVERHEAD, lanes)], lambda *_: 0.0)
    for frame in range(6):
        views = network.frame("C", frame / 5, [bench.box(1, 3), bench.box(2, 6, 0.3), bench.box(8, 9, 2.0)])
    assert {view.area: extents(view) for view in views} == {"a": near(1, 3), "b": near(2, 6)}


def test_a_box_is_taken_from_all_the_lanes_that_are_further_than_its_own():
    lanes = [Lane("first", 0.0, 0.0, 5.0, 0.2), Lane("second", 0.0, 5.0, 9.0, 0.2), Lane("beside", 0.3, 0.0, 9.0, 0.2)]
    network = CameraNetwork([CameraSetup("C", OVERHEAD, lanes)], lambda *_: 0.0)
    boxes = [Bench(0).box(4.0, 6.0, y_m=0.3), (700.0, 490.0, 100.0, float("inf"), 0.9)]
    views = [view for frame in range(6) for view in network.frame("C", frame / 5, boxes)]
    assert {view.area: len(view.sightings) for view in views} == {"first": 0, "second": 0, "beside": 1}


def test_bad_frames():
    network, nan = Bench(0).network, float("nan")
    junk = [(nan, 490, 100, 20, 0.9), (500, 490, -50, 20, 0.9), (500, 490, 100, 20, nan), (500, 490, nan, 20, 0.9)]
    views = [view for frame in range(6) for _ in range(2) for view in network.frame("C0", frame / 5, junk)]
    assert [(view.frames, view.sightings) for view in views] == [(6, [])]
    with pytest.raises(ValueError, match="no camera C9"):
        network.frame("C9", 2.0, [])
    with pytest.raises(ValueError, match="stamped nan"):
        network.frame("C0", nan, [])
    with pytest.raises(ValueError, match="4 boxes but 1 appearance"):
        network.frame("C0", 2.0, junk, [[1.0]])


@pytest.mark.parametrize("seed", range(20))
def test_views_stay_well_formed_in_a_storm_of_boxes(seed):
    bench = Bench(seed, lambda t: abs(t % 8 - 4), ranges=((0.0, 12.0), (8.0, 20.0)))
    choose = bench.rng.choice

    def storm(t):
        tails_m = [choose([-1, 2, 4, 6, 8, 10]) + 0.2 * abs(t % 8 - 4) for _ in range(bench.rng.randint(0, 8))]
        return [(x, x + choose([0.5, 2, 2, 4, 12])) for x in tails_m]

    for view in bench.run(60, storm):
        assert len(numbers([view])) == len(view.sightings) < 25
        assert all(seen.tail_m <= seen.head_m and 0 <= seen.seen <= view.frames for seen in view.sightings)
