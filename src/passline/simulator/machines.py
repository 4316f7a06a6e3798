"""The sequences that take a piece through a stand or a saw."""

from collections.abc import Callable
from operator import itemgetter

from passline.dsl.model import Saw
from passline.simulator.clock import Sequence
from passline.simulator.driver import Driver
from passline.simulator.mechanics import Pass, Rolls

_SHORT_OF_THE_STAND_M = 1.0
_ELONGATION_SPREAD = 0.007

SendOn = Callable[[Driver, float], None]  # starts a new part's journey after so many seconds


def work(driver: Driver, after_s: float, send_on: SendOn) -> Sequence:
    """Takes a piece through every stand and saw between it and its way out."""
    floor, runway, piece = driver.floor, driver.runway, driver.piece
    goal_m = runway.end_m if piece.exit is None or piece.exit.pickup is None else piece.exit.pickup
    machines: list[tuple[float, Rolls | Saw]] = [(rolls.stand.position, rolls) for rolls in runway.stands]
    machines += [(saw.position, saw) for saw in floor.plant.each(Saw, runway.name)]
    ahead = [machine for at_m, machine in sorted(machines, key=itemgetter(0)) if piece.tail_m < at_m <= goal_m]
    for rolls in (machine for machine in ahead if isinstance(machine, Rolls)):
        elongation = rolls.stand.elongation * floor.random.gauss(1, _ELONGATION_SPREAD)
        piece.passes[rolls] = Pass(elongation, floor.settings.draw(rolls.stand, "load"))
    yield after_s
    for machine in ahead:
        if isinstance(machine, Saw):
            yield from _divide(driver, machine, send_on)
        else:
            yield from _roll(driver, machine)
            del piece.passes[machine]
            driver.release_behind()


def _roll(driver: Driver, rolls: Rolls) -> Sequence:
    settings, piece, stand = driver.floor.settings, driver.piece, rolls.stand
    passes, run_out_m = settings.count(stand, "passes"), settings.draw(stand, "run_out")
    back_m = stand.position - piece.length_m * stand.elongation ** (passes - 1) - run_out_m
    yield from driver.claim(min(piece.tail_m, back_m) if passes > 1 else piece.tail_m, _reach_m(driver, rolls))
    if piece.head_m < stand.position and not piece.rolls:
        _feed(driver, rolls, 1)
        yield from driver.chance_incident(stand.position - _SHORT_OF_THE_STAND_M)
        if settings.happens(stand, "back_off_chance"):
            yield from _back_off(driver, rolls)
    for number in range(passes):
        direction = -1 if number % 2 else 1
        if number:
            yield from driver.position(piece.head_m - direction * run_out_m)
            rolls.motor.command(direction * rolls.motor.usual_speed)
            while rolls.motor.speed != rolls.motor.target:
                yield None
            yield settings.draw(stand, "reversal")
        yield from _pass(driver, rolls, direction)


def _reach_m(driver: Driver, rolls: Rolls) -> float:
    """Where the head can stop after this stand, and after those that it enters before it can."""
    settings, length_m, reach_m = driver.floor.settings, driver.piece.length_m, rolls.stand.position
    for stand in (later.stand for later in driver.runway.stands[driver.runway.stands.index(rolls) :]):
        if stand.position <= reach_m:
            length_m *= stand.elongation ** settings.bounds(stand, "passes")[1]
            reach_m = stand.position + length_m + settings.bounds(stand, "run_out")[1]
    return reach_m


def _feed(driver: Driver, rolls: Rolls, direction: int) -> None:
    """Runs the tables on the side that the piece comes from."""
    for rollers in driver.held:
        before = rollers.table.start if direction > 0 else rollers.table.end
        if (rolls.stand.position - before) * direction > 0:
            rollers.motor.command(direction * rollers.motor.usual_speed)


def _back_off(driver: Driver, rolls: Rolls) -> Sequence:
    piece, tables = driver.piece, driver.held
    # Only the tables before the stand take part, though the others stay taken.
    driver.held = [rollers for rollers in tables if rollers.table.start < rolls.stand.position]
    yield from driver.position(rolls.stand.position - _SHORT_OF_THE_STAND_M)
    room_m = max(0.0, piece.tail_m - tables[0].table.start)
    yield from driver.position(piece.head_m - min(driver.floor.settings.draw(rolls.stand, "back_off"), room_m))
    driver.held = tables


def _pass(driver: Driver, rolls: Rolls, direction: int) -> Sequence:
    piece, at_m = driver.piece, rolls.stand.position
    _feed(driver, rolls, direction)
    while piece.head_m <= at_m if direction > 0 else piece.tail_m >= at_m:
        yield None
    for rollers in driver.held:
        if rollers.table.start >= at_m if direction > 0 else rollers.table.end <= at_m:
            rollers.motor.command(rolls.motor.speed)
    while rolls in piece.rolls:
        yield None


def _divide(driver: Driver, saw: Saw, send_on: SendOn) -> Sequence:
    """Cuts equal parts off the head and sends each on. The piece itself ends as the last."""
    floor, runway, bar = driver.floor, driver.runway, driver.piece
    settings, panel = floor.settings, floor.panel
    while bar.parts > 1:
        part_m = (bar.length_m - saw.kerf * (bar.parts - 1)) / bar.parts
        mark_m = saw.position + saw.kerf / 2 + part_m
        yield from driver.claim(min(bar.tail_m, mark_m - bar.length_m), max(bar.head_m, mark_m))
        if bar.cuts:
            yield from driver.halt()
        yield from driver.position(mark_m, settings.draw(saw, "approach_speed") or None)
        yield settings.draw(saw, "before_cut")
        panel.switch(saw.signal, True)
        panel.switch(saw.load, True, settings.draw(saw, "load"))
        yield max(settings.draw(saw, "cut"), 1.2 * saw.shortest_cut)
        panel.switch(saw.signal, False)
        panel.switch(saw.load, False)

        bar.cuts, bar.parts = bar.cuts + 1, bar.parts - 1
        name, state = f"{bar.name}.{bar.cuts}", saw.state or bar.state
        part = floor.new_piece(name, state, bar.head_m, saw.position + saw.kerf / 2)
        bar.head_m = saw.position - saw.kerf / 2
        if bar.parts == 1:
            bar.name, bar.state, bar.cuts = f"{bar.name}.{bar.cuts + 1}", part.state, 0
        runway.add(part)
        given_up = [rollers.motor for rollers in runway.under(part.tail_m, part.head_m)]
        driver.keep([rollers for rollers in driver.held if rollers.motor not in given_up])
        send_on(Driver(floor, runway, part), settings.draw(saw, "after_cut"))
        if bar.parts == 1:
            yield from driver.claim(bar.tail_m, part.head_m)
            yield from driver.halt()
            yield settings.draw(saw, "after_cut")
