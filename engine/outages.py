"""Keeps count of the sources of signals that are lost, and tells the rules."""

import math
from collections.abc import Collection, Iterator

from passline.dsl import model
from passline.engine.core import Engine
from passline.engine.things import Camera, Event, Link, Outage
from passline.engine.world import World

RESTART = "the restart"  # the source that is lost while the tracker is not running


def source_lost(
    engine: Engine, source: str, reason: str | None, signals: Collection[str] | None, since: float = math.inf
) -> None:
    world, now = engine.world, engine.clock.now
    brought = set(world.channels if signals is None else signals)
    if source == RESTART:
        for outage in world.outages.values():
            outage.is_inherited = True
    link = next((link for link in world.machines(Link) if link.spec.heartbeat in brought), None)
    # The first value of all is a level in any case.
    is_vital = any(world.channels[name].changed_at > -math.inf for name in _used_by_equipment(world) if name in brought)
    world.outages[source] = Outage(link, is_vital)
    fields = {"source": source, "reason": reason, "vital": is_vital}
    engine.put_to_rules(Event("source_lost", None, link, min(since, now), fields=fields))
    if not is_vital and source != RESTART:
        known = [
            n
            for n, channel in enumerate(engine.channels)
            if channel.signal.name in brought and channel.value is not None
        ]
        engine.feed([now] * len(known), known, [None] * len(known))


def source_back(engine: Engine, source: str) -> None:
    """The end of a restart is also that of each earlier outage which has not been reported again."""
    outages = engine.world.outages
    if source == RESTART:
        for name in [name for name, outage in outages.items() if outage.is_inherited and name != RESTART]:
            source_back(engine, name)
    if ended := outages.pop(source, None):
        fields = {
            "source": source,
            "all_vital": not any(outage.is_vital for outage in outages.values()),
            "all_here": not any(outage.link is ended.link for outage in outages.values()),
        }
        engine.put_to_rules(Event("source_back", None, ended.link, engine.clock.now, fields=fields))


def camera_lost(engine: Engine, name: str) -> None:
    camera = engine.world.equipment[name]
    assert isinstance(camera, Camera)
    engine.world.watch.note_silence(camera)
    engine.finish_instant()


def _used_by_equipment(world: World) -> Iterator[str]:
    for spec in world.program.plant.equipment.values():
        for field, value in vars(spec).items():
            if isinstance(value, model.Level | model.Drive):
                yield value.signal
            elif field in ("counter", "announcement", "length", "parts", "heartbeat") and isinstance(value, str):
                yield value
