"""The usual names of columns, and matching of names as people spell them."""

import difflib
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from passline.perception.signals.spec import RecordingError

TIME = ("time", "timestamp", "datetime", "stamp", "tstamp", "ts", "sourcetimestamp", "zeit", "zeitstempel", "uhrzeit")
DATE = ("date", "datum")
TAG = ("tag", "tagname", "tagpath", "signal", "signalname", "variable", "varname", "point", "name")
VALUE = ("value", "val", "tagvalue", "varvalue", "wert")
QUALITY = ("quality", "qualitycode", "statuscode", "status")


def plain(name: str) -> str:
    """A column's name without letter case and punctuation: `Time_Stamp` is `timestamp`."""
    return "".join(filter(str.isalnum, name.casefold()))


def usual(columns: Iterable[str], names: Sequence[str]) -> list[str]:
    """The columns that bear one of `names`, in the order of `names`."""
    found = [column for column in columns if plain(column) in names]
    return sorted(found, key=lambda column: names.index(plain(column)))


class Header:
    """Finds columns by name: as spelled, or else in any letter case."""

    def __init__(self, path: Path, columns: Sequence[str]) -> None:
        self._path = path
        self._alike: dict[str, list[str]] = {}
        for column in columns:
            self._alike.setdefault(column.casefold(), []).append(column)

    def find(self, name: str, taken: Collection[str] = ()) -> str | None:
        """`taken` are names that mean something else, so they match only as spelled."""
        alike = self._alike.get(name.strip().casefold(), [])
        found = [column for column in alike if column == name] or [column for column in alike if column not in taken]
        if len(found) > 1:
            raise RecordingError(f'{self._path}: {len(found)} columns are named "{name}". Rename all but one.')
        return found[0] if found else None


def did_you_mean(name: str, known: Iterable[str]) -> str:
    spellings = {candidate.casefold(): candidate for candidate in sorted(known)}
    close = difflib.get_close_matches(name.casefold(), spellings, n=1)
    return f' (did you mean "{spellings[close[0]]}"?)' if close else ""


def quoted(text: object) -> str:
    """A value for a message, cut to a readable length."""
    shown = str(text)
    return f'"{shown}"' if len(shown) <= 60 else f'"{shown[:57]}..."'


def listed(names: Sequence[str]) -> str:
    return ", ".join(map(quoted, names[:8])) + (f" and {len(names) - 8} more" if len(names) > 8 else "")
