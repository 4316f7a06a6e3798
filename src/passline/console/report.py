"""The console as one file: its page and scripts, and the answers that they would ask a server for."""

import base64
import gzip
import math
import re
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import orjson

from passline.console import motion, overview, pieces, sensors, steps
from passline.console.record import Reading

STATIC = Path(__file__).parent / "static"

_BUNDLE_BYTES = 2_000_000  # answers are packed together, as they have much in common, and unpacked when first needed
_POLICY = "default-src 'none'; script-src data: 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:"


def report(reading: Reading, start: float = -math.inf, end: float = math.inf) -> str:
    start, end = reading.within(start, end)
    index, bundles = _packed(_answers(replace(reading, start=start, end=end)))
    head = f"""<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<!-- The charts are drawn by uPlot.\n{(STATIC / "vendor" / "uplot-LICENSE.txt").read_text(encoding="utf-8")}-->
<script id="packed" type="application/json">{_script_data({"index": index, "bundles": bundles})}</script>
<script type="importmap">{_script_data({"imports": _modules()})}</script>
<script type="module">import "console/main.js";</script>"""
    page = re.sub(r'<link rel="stylesheet" href="static/(.*?)">', _style, _text(STATIC / "index.html"))
    return page.replace('<script type="module" src="static/main.js"></script>', head)


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def _style(link: re.Match[str]) -> str:
    return f"<style>\n{_text(STATIC / link[1])}</style>"


def _script_data(value: object) -> str:
    return orjson.dumps(value).decode().replace("<", "\\u003c")


def _modules() -> dict[str, str]:
    """A module in a data: address has no folder to import from, so each is given a name."""
    modules = {}
    for path in sorted(STATIC.rglob("*.js")):
        text = _text(path).replace(' from "./', ' from "console/')
        address = f"data:text/javascript;charset=utf-8;base64,{base64.b64encode(text.encode()).decode()}"
        modules[f"console/{path.relative_to(STATIC).as_posix()}"] = address
    return modules


def _answers(reading: Reading) -> Iterator[tuple[str, object]]:
    start, end = reading.start, reading.end
    alarms = [alarm for alarm in overview.alarms(reading, None) if alarm.raised <= end]
    everything = pieces.find(reading, "", len(reading.ledger.pieces)).pieces
    alarmed = {alarm.key for alarm in alarms}
    found = [one for one in everything if one.key in alarmed or (one.created <= end and (one.left or end) >= start)]
    yield "line", replace(overview.description(reading, is_live=False), videos={})
    yield "now", overview.now(reading, None)
    yield "alarms", alarms
    yield "pieces", pieces.Found(len(found), found)
    yield "sensors", sensors.health(reading, start, end)
    yield "motion", motion.motion(reading, start, end, detail_up_to_s=math.inf)
    for (version,) in reading.store.db.execute("SELECT DISTINCT version FROM sites").fetchall():
        yield f"sources/{version}", reading.store.sources(version)
    explained = {alarm.firing for alarm in alarms if alarm.firing}
    for firing in explained:
        yield f"firings/{firing}", steps.steps_to(reading, firing)
    for piece in found:
        reading.chains.clear()  # few are shared between pieces
        dossier = pieces.dossier(reading, piece.key, end)
        yield f"pieces/{piece.key}", dossier
        for firing in {happening.firing for happening in dossier.history} - explained:
            explained.add(firing)
            yield f"firings/{firing}", steps.steps_to(reading, firing)


def _packed(answers: Iterator[tuple[str, object]]) -> tuple[dict[str, int], list[str]]:
    """The number of each path's bundle, and the bundles. One is compressed while the next is gathered."""
    index: dict[str, int] = {}
    bundles: list[Future[str]] = []
    members = bytearray()
    with ThreadPoolExecutor(1) as pool:
        for path, answer in answers:
            index[path] = len(bundles)
            members += orjson.dumps({path: answer})[1:-1] + b","
            if len(members) > _BUNDLE_BYTES:
                bundles.append(pool.submit(_compressed, members))
                members = bytearray()
        return index, [*(bundle.result() for bundle in bundles), _compressed(members)]


def _compressed(members: bytearray) -> str:
    return base64.b64encode(gzip.compress(b"{" + members[:-1] + b"}", compresslevel=6, mtime=0)).decode()
