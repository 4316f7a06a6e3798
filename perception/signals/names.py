"""The usual names of columns, and matching of names as people spell them."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from passline.dsl.units import find_unit
from passline.perception.signals import limits
from passline.perception.signals.spec import RecordingError

TIME = (
    *("time", "timestamp", "datetime", "stamp", "tstamp", "ts", "sourcetimestamp", "timestring"),
    *("zeit", "zeitstempel", "uhrzeit"),
)
SECONDS = ("sec", "seconds")
DATE = ("date", "datum")
TAG = ("tag", "tagname", "tagpath", "signal", "signalname", "variable", "varname", "point", "name", "path", "tagid")
VALUE = ("value", "val", "tagvalue", "varvalue", "wert")
TYPED_VALUES = ("intvalue", "floatvalue", "stringvalue")
"""Ignition's historian fills one of these in each row."""
QUALITY = ("quality", "qualitycode", "statuscode", "status", "validity", "dataintegrity", "good", "isgood")
DOUBT = ("questionable",)


@lru_cache(limits.COLUMNS)
def plain(name: str) -> str:
    """A column's name without letter case and punctuation: `Time_Stamp` is `timestamp`."""
    return "".join(filter(str.isalnum, name.casefold()))


def composed(name: str) -> str:
    """Some programs save a letter and its accent as one character, and some as two."""
    return unicodedata.normalize("NFC", name.strip())


@lru_cache(limits.COLUMNS)
def _folded(name: str) -> str:
    return composed(name).casefold()


def split_unit(name: str) -> tuple[str, str]:
    """`Speed [m/min]` is a name and a unit, but `Speed[2]` is all name."""
    found = re.fullmatch(r"(.*?\S) ?[\[(]([^][()]{1,12})[])]", name)
    return (found[1], found[2]) if found and (find_unit(found[2]) or found[2].lower() in SECONDS) else (name, "")


def usual(columns: Iterable[str], names: Sequence[str]) -> list[str]:
    """The columns that bear one of `names`, in the order of `names`."""
    found = [column for column in columns if plain(column) in names]
    return sorted(found, key=lambda column: names.index(plain(column)))


class Header:
    """Finds columns by name: as spelled, or else in any letter case, or else by the other names that they have."""

    def __init__(self, path: Path, columns: Sequence[str], aliases: Iterable[tuple[str, str]] = ()) -> None:
        self._path = path
        self._alike: dict[str, list[str]] = {}
        for column in columns:
            self._alike.setdefault(_folded(column), []).append(column)
        self._aliased: dict[str, list[str]] = {}
        for alias, column in aliases:
            self._aliased.setdefault(_folded(alias), []).append(column)

    def find(self, name: str, taken: Collection[str] = ()) -> str | None:
        """`taken` are names that mean something else, so they match only as spelled."""
        folded = _folded(name)
        if folded not in self._alike and folded not in self._aliased:
            return None
        alike = self._alike.get(folded, [])
        found = [column for column in alike if column == name] or [column for column in alike if column not in taken]
        if len(found) > 1:
            raise RecordingError(f'{self._path}: {len(found)} columns are named "{name}". Rename all but one.')
        found = found or self._aliased.get(folded, [])
        if len(found) > 1:
            raise RecordingError(
                f'{self._path}: "{name}" could be any of {listed(found)}. Use one of those as the tag.'
            )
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
