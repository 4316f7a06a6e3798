"""Puts a whole file in time order, in little memory: historians export tag by tag, or newest first."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from passline.perception.signals.arrow import from_numpy, to_numpy
from passline.perception.signals.rows import Rows, TimedRows
from passline.perception.signals.spool import Spool, Ticket

_RUNS_A_CHUNK = 8
_RUNS_A_RESULT = 16
_SHORTEST_RUN = 256


def sorted_by_time(chunks: Iterable[TimedRows], newest_first: bool) -> Iterator[tuple[TimedRows, float]]:
    """Each chunk is sorted and set aside in short runs, which are read back in the order in which they start.

    Only the runs that span one moment are ever held. Each result comes with the share of the runs read.
    """
    spool, runs = Spool(), list[tuple[int, Ticket]]()
    for timed in chunks:
        rest = _sorted(timed, newest_first)
        run_rows = max(_SHORTEST_RUN, math.ceil(len(rest.rows) / _RUNS_A_CHUNK))
        while len(rest.rows):
            run, rest = rest.split(run_rows)
            with_times = Rows(run.rows.table.add_column(0, "", from_numpy(run.times_us)), run.rows.lines)
            runs.append((int(run.times_us[0]), spool.put(with_times)))
    runs.sort(key=lambda run: run[0])
    held: list[TimedRows] = []
    for first in range(0, len(runs), _RUNS_A_RESULT):
        after = first + _RUNS_A_RESULT
        for _, ticket in runs[first:after]:
            rows = spool.get(ticket)
            times_us = to_numpy(rows.table.column(0).chunk(0), np.int64)
            held.append(TimedRows(Rows(rows.table.remove_column(0), rows.lines), times_us))
        timed = _sorted(TimedRows.joined(held), newest_first)
        ready = int(np.searchsorted(timed.times_us, runs[after][0])) if after < len(runs) else len(timed.rows)
        timed, *held = timed.split(ready)
        yield timed, min(1.0, after / len(runs))


def _sorted(timed: TimedRows, newest_first: bool) -> TimedRows:
    return timed.take(np.lexsort((-timed.rows.lines if newest_first else timed.rows.lines, timed.times_us)))
