"""The CSV files of a result."""

from __future__ import annotations

import csv
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from passline.wording import stamp

if TYPE_CHECKING:  # `passline export` needs only `cell`, and these load numpy
    from passline.engine.views import Piece
    from passline.events import Event

POSITIONS, ALARMS, PIECES = "positions.csv", "alarms.csv", "pieces.csv"


def cell(value: Any) -> Any:
    if isinstance(value, str):
        return "'" + value if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value  # never a formula
    if isinstance(value, float):
        return f"{value:.9g}"
    return int(value) if isinstance(value, bool) else value


def _metres(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"


class Sheets:
    def __init__(self, folder: Path, attributes: Iterable[str], stack: ExitStack) -> None:
        def opened(name: str) -> TextIO:
            return stack.enter_context((folder / name).open("w", buffering=2**20, encoding="utf-8", newline=""))

        self._positions, self._alarms_file = opened(POSITIONS), opened(ALARMS)
        self._positions.write("time,piece,area,state,head_m,tail_m,slot,identity,sd_m,held\n")
        self._alarms = csv.writer(self._alarms_file, lineterminator="\n")
        self._alarms.writerow(("time", "kind", "subject", "area", "position_m", "slot", "advice", "rule", "cleared"))
        self._pieces = csv.writer(opened(PIECES), lineterminator="\n")
        self._pieces.writerow(
            ("piece", "parent", "fate", "state", "identity", "held", "created", "ended", "length_m", *attributes)
        )
        self._rows: dict[int, tuple[Piece, str]] = {}

    def positions(self, time: float, pieces: Iterable[Piece]) -> None:
        """Most pieces are at rest, and their rows are not formatted again."""
        before, self._rows = self._rows, {}
        rows = [""]
        for piece in pieces:
            known = before.get(piece.key)
            if known is None or known[0] is not piece:
                known = (piece, _position_row(piece))
            self._rows[piece.key] = known
            rows.append(known[1])
        if len(rows) > 1:
            self._positions.write(stamp(time).join(rows))

    def piece(self, piece: Piece) -> None:
        times = [None if time is None else stamp(time) for time in (piece.created, piece.ended)]
        row = (piece.name, piece.parent, piece.fate, piece.state, piece.identity, piece.held, *times)
        self._pieces.writerow([*map(cell, row), _metres(piece.length_m), *map(cell, piece.attributes.values())])

    def alarm(self, raised: Event, cleared: float | None) -> None:
        detail = raised.detail
        row = (stamp(raised.time), detail["alarm"], raised.subject, detail["area"])
        rest = (detail["slot"], detail["advice"], raised.rule, cleared and stamp(cleared))
        self._alarms.writerow([*map(cell, row), _metres(detail["position_m"]), *map(cell, rest)])


def _position_row(piece: Piece) -> str:
    name = cell(piece.name)
    if not name.replace("-", "").replace(".", "").isalnum():
        name = '"' + name.replace('"', '""') + '"'
    if piece.head_m is None:
        place, sd = f",,{'' if piece.slot is None else piece.slot}", ""
    else:
        place, sd = f"{piece.head_m:.3f},{piece.tail_m:.3f},", f"{piece.sd_m:.3f}"
    return f",{name},{piece.area},{piece.state or ''},{place},{piece.identity},{sd},{piece.held:d}\n"
