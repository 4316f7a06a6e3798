"""Pairs a run's alarms with the anomalies that really happened."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from passline.evaluation.comparison import LASTING_S, LEEWAY_S, Comparison, Mistake
from passline.evaluation.files import Alarm, Anomaly, Place

DUE_S = 60  # after an anomaly's end
ALARMS_AN_ANOMALY = 2  # the first, and one change of mind
NEAR_M = 2.0


class Response(NamedTuple):
    """What a run made of an anomaly that it detected."""

    named: bool
    located: bool
    blocked: bool


class AlarmReview(NamedTuple):
    anomalies: int  # those whose alarm fell due before the truth ends
    responses: list[Response]
    false_alarms: int
    reviews: int


def review_alarms(
    alarms: list[Alarm], anomalies: list[Anomaly], comparison: Comparison, mistakes: Iterable[Mistake]
) -> AlarmReview:
    raised = [alarm for alarm in alarms if alarm.kind != "review"]
    numbers_on = defaultdict(list)
    for number, alarm in enumerate(raised):
        numbers_on[alarm.subject].append(number)
    wrong_updates, last_second = _wrong_updates(mistakes), max(comparison.truth)
    justified: set[int] = set()
    due, responses = 0, []
    for anomaly in anomalies:
        start, end = anomaly.start - LEEWAY_S, anomaly.end + DUE_S
        numbers = [number for number in numbers_on[anomaly.subject] if start <= raised[number].time <= end]
        justified.update(numbers[:ALARMS_AN_ANOMALY])
        due += end <= last_second
        if numbers and end <= last_second:
            answers = [raised[number] for number in numbers[:ALARMS_AN_ANOMALY]]
            named = any(alarm.kind == anomaly.kind for alarm in answers)
            places = comparison.true_places(anomaly.subject, round(anomaly.start))
            is_equipment = anomaly.subject not in comparison.lives
            located = is_equipment or any(_points_at(alarm, place) for alarm in answers for place in places)
            responses.append(Response(named, located, not any(start <= second <= end for second in wrong_updates)))
    return AlarmReview(due, responses, len(raised) - len(justified), len(alarms) - len(raised))


def _points_at(alarm: Alarm, place: Place) -> bool:
    if alarm.area != place.area:
        return False
    if place.head_m is None or place.tail_m is None:
        return alarm.slot == place.slot
    return alarm.position_m is not None and place.tail_m - NEAR_M <= alarm.position_m <= place.head_m + NEAR_M


def _wrong_updates(mistakes: Iterable[Mistake]) -> list[int]:
    """The first second of each unbroken, lasting run of mistakes about one piece."""
    seconds_of = defaultdict(list)
    for mistake in mistakes:
        seconds_of[mistake.piece].append(mistake.second)
    runs = (
        [second for _, second in run]
        for seconds in seconds_of.values()
        for _, run in groupby(enumerate(seconds), key=lambda counted: counted[1] - counted[0])
    )
    return [run[0] for run in runs if len(run) >= LASTING_S]
