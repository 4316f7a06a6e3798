"""Learning, while the line runs, how late a camera stamps its frames and how far off it places things."""

from dataclasses import dataclass
from math import inf, isfinite, sqrt

_OUTLIER_SDS = 2.0


@dataclass(slots=True)
class Alignment:
    """A Kalman filter on  residual = offset - delay * speed.  The fields' starting values are the prior.

    A frame stamped `delay_s` late shows a moving piece where it was, behind where it is reckoned to be at the
    stamp. Pieces at rest give the offset; pieces at different speeds tell the delay from it.
    """

    delay_s: float = 0.2
    delay_sd_s: float = 0.2
    offset_m: float = 0.0
    offset_sd_m: float = 0.05
    delay_drift_s: float = 1e-4
    """How far the delay may wander from one sample to the next. Higher follows a change sooner, and is noisier."""
    offset_drift_m: float = 1e-4
    covariance_ms: float = 0.0
    """Between delay and offset, in metre-seconds."""
    samples: int = 0

    def observe(self, residual_m: float, speed_m_s: float, variance_m2: float) -> None:
        """Learn from one position: seen minus reckoned at the frame's own stamp, with no correction applied."""
        if not (isfinite(residual_m) and isfinite(speed_m_s) and 0.0 < variance_m2 < inf):
            raise ValueError("a sample needs a finite residual and speed, and a variance above 0")
        delay_variance = self.delay_sd_s**2 + self.delay_drift_s**2
        offset_variance = self.offset_sd_m**2 + self.offset_drift_m**2
        with_delay = self.covariance_ms - speed_m_s * delay_variance
        with_offset = offset_variance - speed_m_s * self.covariance_ms
        spread = with_offset - speed_m_s * with_delay + variance_m2
        surprise = residual_m - self.expected_residual_m(speed_m_s)
        # Huber's weight bounds a wild sample's pull. A hard gate would also shut out a true change for ever.
        spread *= max(1.0, abs(surprise) / (_OUTLIER_SDS * sqrt(spread)))
        self.delay_s += with_delay * surprise / spread
        self.offset_m += with_offset * surprise / spread
        self.delay_sd_s = sqrt(max(0.0, delay_variance - with_delay**2 / spread))
        self.offset_sd_m = sqrt(max(0.0, offset_variance - with_offset**2 / spread))
        self.covariance_ms -= with_delay * with_offset / spread
        self.samples += 1

    def expected_residual_m(self, speed_m_s: float) -> float:
        """Subtract this from a seen position to get the position at the frame's stamp."""
        return self.offset_m - self.delay_s * speed_m_s

    def variance_m2(self, speed_m_s: float) -> float:
        """The doubt left in `expected_residual_m`."""
        variance = self.offset_sd_m**2 - 2.0 * speed_m_s * self.covariance_ms + (speed_m_s * self.delay_sd_s) ** 2
        return max(0.0, variance)
