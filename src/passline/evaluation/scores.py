"""The figures of an evaluation. docs/simulator.md defines each one."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from passline.evaluation.alarms import review_alarms
from passline.evaluation.comparison import LASTING_S, Comparison, Mistake
from passline.evaluation.files import EvaluationError, read_alarms, read_anomalies, read_fates, read_pictures


def _figure(label: str) -> Any:
    return field(metadata={"label": label})


@dataclass(frozen=True)
class Scores:
    """A share is None where there was nothing to count."""

    stays: int = _figure("Stays of a piece in a state")
    sar_pct: float | None = _figure("  right (SAR)")
    traced_pct: float | None = _figure("  right, in the last state")
    confirmed_pct: float | None = _figure("  right and confirmed, in the worst state")
    wrong_while_confirmed: int = _figure("Pieces wrong while confirmed")
    wrong_in_last_area: int = _figure("  in a last area")
    id_switches: int = _figure("Identity switches (IDS)")
    interruptions: int = _figure("Interrupted associations")
    arr_pct: float | None = _figure("  recovered (ARR)")
    phantom_pct: float | None = _figure("Phantom rows")
    error_p50_cm: float | None = _figure("Position error, median")
    error_p95_cm: float | None = _figure("Position error, 95th percentile")
    fates_pct: float | None = _figure("Right fates")
    wrong_fates: int = _figure("Wrong fates")
    anomalies: int = _figure("Anomalies")
    adr_pct: float | None = _figure("  detected (ADR)")
    named_pct: float | None = _figure("  detected as the right kind")
    alp_pct: float | None = _figure("  located, of those detected (ALP)")
    bsr_pct: float | None = _figure("  blocked, of those detected (BSR)")
    false_alarms_per_h: float = _figure("False alarms")
    reviews_per_h: float = _figure("Reviews")


def evaluate(run_dir: str | PathLike[str], truth_dir: str | PathLike[str]) -> Scores:
    """Raises EvaluationError if a file is missing or malformed."""
    run, truth = Path(run_dir), Path(truth_dir)
    true_fates, told_fates = read_fates(truth / "fates.csv"), read_fates(run / "pieces.csv")
    comparison = Comparison(read_pictures(truth), read_pictures(run))
    if len(comparison.truth) < 2:
        raise EvaluationError(f"the truth in {truth} has no piece on the line for long enough to be scored")
    hours = (max(comparison.truth) - min(comparison.truth)) / 3600
    shipped = [piece for piece, fate in true_fates.items() if fate != "removed" and piece in comparison.lives]
    last_places = [comparison.lives[piece][-1][1] for piece in shipped]
    last_states, last_areas = {place.state for place in last_places}, {place.area for place in last_places}

    stays, mistakes = list(comparison.stays()), list(comparison.mistakes())
    confirmed = [_share(s.confirmed for s in stays if s.state == state) for state in {stay.state for stay in stays}]
    interruptions, errors_m = list(comparison.interruptions()), sorted(comparison.errors_m())
    verdicts = [told_fates[piece] == fate for piece, fate in true_fates.items() if piece in told_fates]
    review = review_alarms(read_alarms(run), read_anomalies(truth), comparison, mistakes)
    return Scores(
        stays=len(stays),
        sar_pct=_share(stay.right for stay in stays),
        traced_pct=_share(stay.right for stay in stays if stay.state in last_states),
        confirmed_pct=min((share for share in confirmed if share is not None), default=None),
        wrong_while_confirmed=_mistaken_pieces(mistakes),
        wrong_in_last_area=_mistaken_pieces(mistake for mistake in mistakes if mistake.area in last_areas),
        id_switches=comparison.identity_switches(),
        interruptions=len(interruptions),
        arr_pct=_share(interruptions),
        phantom_pct=_percent(comparison.phantom_rows(), sum(map(len, comparison.reported.values()))),
        error_p50_cm=_percentile_cm(errors_m, 50),
        error_p95_cm=_percentile_cm(errors_m, 95),
        fates_pct=_percent(sum(verdicts), len(true_fates)),
        wrong_fates=verdicts.count(False),
        anomalies=review.anomalies,
        adr_pct=_percent(len(review.responses), review.anomalies),
        named_pct=_percent(sum(response.named for response in review.responses), review.anomalies),
        alp_pct=_share(response.located for response in review.responses),
        bsr_pct=_share(response.blocked for response in review.responses),
        false_alarms_per_h=round(review.false_alarms / hours, 1),
        reviews_per_h=round(review.reviews / hours, 1),
    )


def _mistaken_pieces(mistakes: Iterable[Mistake]) -> int:
    seconds = Counter(mistake.piece for mistake in mistakes if mistake.on_other_metal)
    return sum(count >= LASTING_S for count in seconds.values())


def _percent(part: int, whole: int) -> float | None:
    return round(100 * part / whole, 2) if whole else None


def _share(outcomes: Iterable[bool]) -> float | None:
    counts = Counter(outcomes)
    return _percent(counts[True], counts.total())


def _percentile_cm(ascending_m: list[float], percent: int) -> float | None:
    return round(100 * ascending_m[len(ascending_m) * percent // 100], 1) if ascending_m else None
