"""The tracker for one lane of one camera, where pieces touch, are cut, and can't pass each other."""

from collections.abc import Callable

from passline.perception.tracking.association import Candidate, match
from passline.perception.tracking.piece import SUDDEN, PieceTrack, Span
from passline.perception.tracking.recognition import carry_unseen, recognition_cost
from passline.perception.tracking.track import WEAK_FRAMES

_BIRTH_CONFIDENCE = 0.35
_COVERED = 0.6  # The share of the shorter of two extents that the other must overlap to be on the same metal.
_NEAR_M = 1.0
_WEAK_COST = 0.5
_FRESH_MISSES = 2
_IDLE_VIEWS = 2
_MOST_TRACKS = 256


class LaneTracker:
    """`step` takes each frame's spans, and `turn_over` ends each view.

    `travel(position_m, stamp_from, stamp_to)` is how far the rollers under a position moved. `number_for` is asked
    for the number of a piece that has passed the vote and that this lane has not seen before.
    """

    def __init__(
        self,
        travel: Callable[[float, float, float], float],
        number_for: Callable[[PieceTrack], int],
        memory_s: float,
    ) -> None:
        self.tracks: list[PieceTrack] = []
        self.hidden: list[PieceTrack] = []
        """Tracks that are no longer reported, but whose pieces would be known again. They stand at `view_stamp`."""
        self.stamp = self.view_stamp = 0.0
        self._travel = travel
        self._number_for = number_for
        self._memory_s = memory_s

    def step(self, stamp: float, spans: list[Span]) -> None:
        tracks, previous = self.tracks, self.stamp
        self.stamp = stamp
        candidates: list[Candidate] = []
        for row, track in enumerate(tracks):
            rolled_m = 0.0 if track.held else self._travel(track.middle_m, previous, stamp)
            track.predict(stamp - previous, rolled_m)
            if track.displaced:
                continue
            tail_m, head_m = track.tail.position - _NEAR_M, track.head.position + _NEAR_M
            for column, span in enumerate(spans):
                if tail_m < span.head_m and span.tail_m < head_m:
                    cost = track.distance(span, stamp)
                    if SUDDEN <= cost < 1.0 and _joined_in_place(track, spans):
                        continue
                    if cost < 1.0 and span.appearance is not None:
                        cost = track.cost(cost, span.confidence, span.appearance)
                    if cost < 1.0:
                        # A newcomer's gate is wide, as is a lost track's: that must not win them a known piece's box.
                        known = track.number and track.misses <= _FRESH_MISSES
                        candidates.append((cost if known else 0.9 + 0.1 * cost, row, column))
        matches = match(candidates)
        newcomers = False
        for cost, row, column in matches:
            track, span = tracks[row], spans[column]
            track.observe(span, stamp)
            track.hit(span.confidence, cost, span.appearance)
            track.weak_frames = 0
            newcomers = newcomers or not track.number
        if len(matches) < len(spans):
            taken = [column for _, _, column in matches]
            self._place([span for column, span in enumerate(spans) if column not in taken])
        if len(matches) < len(tracks):
            self._count_misses()
        if newcomers:
            self._admit([track for track in self.tracks if not track.number and track.elected])

    def _place(self, spans: list[Span]) -> None:
        """Explain the spans that are no one piece: pieces joined, a part of one, a repeat, or something new."""
        stamp = self.stamp
        if len(spans) > 1:
            spans.sort(key=lambda span: span.tail_m)  # So the rear part of a cut bar keeps the bar's track.
        for span in spans:
            covered = [track for track in self.tracks if _covers(span, track) and not track.displaced]
            waiting = [track for track in covered if track.number and track.seen_stamp != stamp]
            if waiting and self._share(span, waiting):
                continue
            repeat = any(track.seen_stamp == stamp and not track.weak_frames for track in covered)
            if not repeat and span.confidence >= _BIRTH_CONFIDENCE and len(self.tracks) < _MOST_TRACKS:
                self.tracks.append(PieceTrack(span, stamp))

    def _share(self, span: Span, members: list[PieceTrack]) -> bool:
        """Give a span to the tracks it covers, if an end of it is an end of theirs."""
        stamp = self.stamp
        if len(members) > 1:
            lengths_m = [track.head.position - track.tail.position for track in members]
            if sum(lengths_m) - (span.head_m - span.tail_m) > 0.5 * min(lengths_m):
                members.remove(max(members, key=lambda track: track.misses))  # No room: one of them has gone.
            members.sort(key=lambda track: track.tail.position)
        rear, front = members[0], members[-1]
        tail_gap, head_gap = span.tail_m - rear.tail.position, span.head_m - front.head.position
        if rear is front:
            if rear.misses > _FRESH_MISSES or not rear.in_line_with(span):
                return False
            own_tail, own_head = abs(tail_gap) < rear.gate_m(), abs(head_gap) < rear.gate_m()
        else:
            own_tail, own_head = abs(tail_gap) < rear.reach_m(stamp), abs(head_gap) < front.reach_m(stamp)
        if not (own_tail or own_head):
            return False
        if rear is front:
            rear.weak_frames += 1
            if rear.weak_frames > WEAK_FRAMES:
                rear.reshape(None if own_tail else span.tail_m, None if own_head else span.head_m)
                own_tail = own_head = True
        for track in members:
            if track is not rear and track is not front:
                track.shift(tail_gap if own_tail else head_gap)
                track.tail.follow(rear.tail, track.tail.position)
                track.head.follow(rear.tail, track.head.position)
            track.observe(span, stamp, own_tail and track is rear, own_head and track is front)
            track.hit(span.confidence, _WEAK_COST, None)
            if rear is not front:
                track.weak_frames = 0
        return True

    def _count_misses(self) -> None:
        failed = False
        for track in self.tracks:
            if track.seen_stamp != self.stamp:
                track.miss()
                failed = failed or (track.misses > 1 and not track.number)
                if track.misses > _FRESH_MISSES and not track.displaced:
                    track.displaced = any(
                        other.overlap_m(track.tail.position, track.head.position) > 2.0 * track.noise_m
                        for other in self.tracks
                        if other.number and other.seen_stamp == self.stamp
                    )
        if failed:
            self.tracks = [track for track in self.tracks if track.number or track.misses < 2]

    def _admit(self, elected: list[PieceTrack]) -> None:
        """Number the tracks that have just passed the vote: as a piece that was lost, if one fits."""
        if not elected:
            return
        missed = [track for track in self.tracks if track.number and track.misses > 1]
        lost = [(track, 0.0) for track in missed] + [(track, self.carried_m(track)) for track in self.hidden]
        candidates = [
            (cost, row, column)
            for row, (known, shift_m) in enumerate(lost)
            for column, newcomer in enumerate(elected)
            if (cost := recognition_cost(known, shift_m, newcomer)) < 1.0
        ]
        for _, row, column in match(candidates):
            self._succeed(lost[row][0], elected[column])
        for newcomer in elected:
            if newcomer not in self.tracks:
                continue  # One admitted before it has taken its place.
            self._make_room(newcomer)
            newcomer.number = newcomer.number or self._number_for(newcomer)
            # Another camera may have known it as a piece that is still remembered here.
            self.hidden = [track for track in self.hidden if track.number != newcomer.number]

    def _succeed(self, known: PieceTrack, newcomer: PieceTrack) -> None:
        (self.hidden if known in self.hidden else self.tracks).remove(known)
        if not newcomer.number:
            newcomer.number, newcomer.first_stamp = known.number, known.first_stamp

    def _make_room(self, newcomer: PieceTrack) -> None:
        """A piece found within another was cut from it, or was joined to it all along."""
        tail_m, head_m = newcomer.tail.position, newcomer.head.position
        for known in [track for track in self.tracks if track.number and track is not newcomer]:
            least_m = known.noise_m + 0.1 * known.length_m
            if known.overlap_m(tail_m, head_m) < _COVERED * min(head_m - tail_m, known.length_m):
                continue
            if tail_m - known.tail.position > least_m:
                known.reshape(head_m=tail_m)
            elif known.head.position - head_m > least_m:
                known.reshape(tail_m=head_m)
            else:
                self._succeed(known, newcomer)

    def carried_m(self, hidden: PieceTrack) -> float:
        """How far a hidden track has moved since the last view."""
        return 0.0 if hidden.held else self._travel(hidden.middle_m, self.view_stamp, self.stamp)

    def turn_over(self, stamp: float, from_m: float, to_m: float) -> None:
        """Begin the next view, and hide the tracks that have left the range or have not been seen for a while."""
        self.stamp = stamp
        if self.hidden:
            visible = [track for track in self.tracks if track.number and track.misses < 2]
            self.hidden = [
                track
                for track in self.hidden[-_MOST_TRACKS:]
                if stamp - track.seen_stamp < self._memory_s and carry_unseen(track, self.carried_m(track), visible)
            ]
        for track in tuple(self.tracks):
            if track.seen and track.first_stamp <= self.view_stamp:
                rolled_m = self._travel(track.middle_m, self.view_stamp, stamp) if track.held else track.rolled_m
                track.judge_grip(rolled_m, stamp - self.view_stamp)
            track.idle_views = 0 if track.seen else track.idle_views + 1
            track.tails, track.heads, track.seen, track.moved_m, track.rolled_m = [], [], 0, 0.0, 0.0
            if track.misses and track.number:
                gone = track.tail.position > to_m or track.head.position < from_m
                if gone or track.idle_views >= _IDLE_VIEWS:
                    self.tracks.remove(track)
                    self.hidden.append(track)
        self.view_stamp = stamp

    def resume(self, stamp: float) -> None:
        """Go on after a break in the frames. Every piece must be found again."""
        for track in self.hidden:
            track.shift(self.carried_m(track))
        known = self.hidden + [track for track in self.tracks if track.number]
        self.tracks, self.hidden = [], known if stamp > self.stamp else []
        self.view_stamp = self.stamp
        self.turn_over(stamp, 0.0, 0.0)


def _joined_in_place(track: PieceTrack, spans: list[Span]) -> bool:
    """A longer box over where the piece should be explains more than a jump to some other box would."""
    gate_m = track.gate_m()
    tail_m, head_m = track.tail.position + gate_m, track.head.position - gate_m
    longer_m = 1.25 * track.length_m + gate_m
    return any(span.tail_m < tail_m and head_m < span.head_m > span.tail_m + longer_m for span in spans)


def _covers(span: Span, track: PieceTrack) -> bool:
    tail_m, head_m = track.tail.position, track.head.position
    if head_m <= span.tail_m or tail_m >= span.head_m:
        return False
    overlap_m = min(head_m, span.head_m) - max(tail_m, span.tail_m)
    return overlap_m > _COVERED * min(head_m - tail_m, span.head_m - span.tail_m)
