"""The events that neither a signal nor a rule brings: operators' corrections, and news of the tracker's own inputs."""

from passline.dsl.vocabulary import FATE, LENGTH, NUMBER, PIECE, STATE, TEXT, TIME, TRUTH, Type

REFUSAL = "correction_refused"  # what a rule emits to turn a correction down

_CORRECTIONS: dict[str, dict[str, Type]] = {
    "operator_places": {
        "name": TEXT,
        "state": STATE,
        "slot": NUMBER,
        "tail": LENGTH,
        "length": LENGTH,
        "parts": NUMBER,
    },
    "operator_removes": {"fate": FATE},
    "operator_renames": {"subject": TEXT, "name": TEXT},
    "operator_swaps": {"other": PIECE},
    "operator_confirms": {"subject": TEXT},
    "operator_holds": {"subject": TEXT, "held": TRUTH},
    "operator_shifts": {"steps": NUMBER},
    "operator_bypasses": {"bypassed": TRUTH},
    "operator_acknowledges": {"alarm": TEXT},
    "operator_shelves": {"alarm": TEXT, "duration": TIME},
}
OUTSIDE_EVENTS: dict[str, dict[str, Type]] = {
    **{event: {"who": TEXT, "reason": TEXT, **fields} for event, fields in _CORRECTIONS.items()},
    "source_lost": {"source": TEXT, "reason": TEXT, "vital": TRUTH},
    "source_back": {"source": TEXT, "all_vital": TRUTH, "all_here": TRUTH},
    "journal_differs": {},
    "journal_full": {},
}
