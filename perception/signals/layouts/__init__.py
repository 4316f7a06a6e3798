"""How tags lie in a table. A layout is one module: a subclass of `Layout`, listed here."""

from collections.abc import Sequence

from passline.perception.signals.layouts.base import Layout, Series
from passline.perception.signals.layouts.long import LongLayout
from passline.perception.signals.layouts.wide import WideLayout
from passline.perception.signals.spec import Tag
from passline.perception.signals.tables import Table

__all__ = ["Layout", "Series", "choose_layout"]

# The first that fits is taken, and any table fits the last.
_LAYOUTS: tuple[type[Layout], ...] = (LongLayout, WideLayout)


def choose_layout(table: Table, tags: Sequence[Tag]) -> Layout:
    return next(layout for layout in _LAYOUTS if layout.fits(table, tags))(table, tags)
