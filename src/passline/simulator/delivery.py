"""The last leg of a piece's journey through an area: to a queue, an end stop, a pickup, or off the end."""

from collections.abc import Callable

from passline.simulator.clock import Sequence
from passline.simulator.driver import Driver, Lifted

_QUEUE_LIFT_AFTER_S = (0.5, 10.0)
_QUEUE_LIFT_SHOWS_WITHIN_S = 60.0
_TOUCHING_M = 1e-6


def runs_off(driver: Driver) -> bool:
    way, runway = driver.piece.exit, driver.runway
    return way is not None and way.pickup is None and runway.end_stop_m > runway.end_m


def run_off(driver: Driver, may_leave: Callable[[], bool]) -> Sequence:
    """Ends as the tail passes the end of the area, with somewhere to go."""
    piece, end_m = driver.piece, driver.runway.end_m
    yield from _set_off(driver, end_m)
    while piece.tail_m < end_m or not may_leave():
        driver.drive(int(piece.head_m < end_m or may_leave()))
        driver.release_behind()
        piece.clear_ahead_m = min(piece.clear_ahead_m, abs(end_m - piece.tail_m))
        yield None


def deliver(driver: Driver) -> Sequence:
    """Ends with the piece at rest where its transfer takes it."""
    runway, piece, settings = driver.runway, driver.piece, driver.floor.settings
    pickup_m = runway.end_m if piece.exit is None or piece.exit.pickup is None else piece.exit.pickup
    goal_m = min(pickup_m + piece.length_m / 2, runway.end_stop_m)
    last = runway.tables[-1]
    if goal_m < runway.end_stop_m:
        yield from _set_off(driver, goal_m)
        yield from driver.position(goal_m)
        driver.release_behind()
    elif last.motor.queue:
        yield from _queue(driver)
    else:
        yield from _set_off(driver, goal_m)
        creep_from_m, creep_speed = settings.draw(last.table, "creep_from"), settings.draw(last.table, "creep_speed")
        for head_m in (min(creep_from_m, goal_m), goal_m):
            while piece.head_m < head_m:
                driver.release_behind()
                yield None
            driver.drive(1, most=creep_speed)
        driver.drive(1, most=last.motor.speed)
        yield settings.draw(last.table, "overrun")
        driver.drive(0)


def _set_off(driver: Driver, goal_m: float) -> Sequence:
    yield from driver.advance_to(goal_m)
    driver.drive(1)
    yield from driver.chance_incident(goal_m)


def _queue(driver: Driver) -> Sequence:
    floor, runway, piece = driver.floor, driver.runway, driver.piece
    last = runway.tables[-1]
    yield from driver.claim(piece.tail_m, runway.end_m)
    driver.drive(1)
    yield from driver.chance_incident(last.table.start)
    while piece.tail_m < last.table.start and piece.head_m < runway.end_m:
        yield None
    driver.release_behind()
    if floor.faults and floor.settings.happens(last.table, "lift_chance"):
        while piece.head_m < runway.end_m and not _is_at_the_back(driver):
            yield None
        yield floor.random.uniform(*_QUEUE_LIFT_AFTER_S)
        if _is_at_the_back(driver):
            driver.lift(_QUEUE_LIFT_SHOWS_WITHIN_S)
            raise Lifted
    while piece.head_m < runway.end_m:
        yield None


def _is_at_the_back(driver: Driver) -> bool:
    """At rest behind others that reach to the end stop, with none on the table behind it."""
    runway = driver.runway
    queued = [piece for piece in runway.pieces if piece.head_m > runway.tables[-1].table.start]
    slack_m = runway.end_m - driver.piece.tail_m - sum(piece.length_m for piece in queued)
    return len(queued) > 1 and queued[-1] is driver.piece and slack_m < _TOUCHING_M
