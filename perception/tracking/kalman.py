"""A Kalman filter for one coordinate. With independent noises, a filter on a whole box is just several of these."""


class Axis:
    """Position and velocity, with their 2x2 covariance written out: on so little, arrays cost more than they save."""

    __slots__ = ("covariance", "position", "variance", "velocity", "velocity_variance")

    def __init__(self, position: float, variance: float, velocity_variance: float) -> None:
        self.position = position
        self.velocity = 0.0
        self.variance = variance
        self.covariance = 0.0
        self.velocity_variance = velocity_variance

    def predict(self, elapsed: float, shift: float, position_noise: float, velocity_noise: float) -> None:
        """x += v dt + shift;  P = F P F' + Q.  `shift` is motion known from outside, and the noises are variances."""
        self.position += self.velocity * elapsed + shift
        covariance = self.covariance + self.velocity_variance * elapsed
        self.variance += (self.covariance + covariance) * elapsed + position_noise
        self.covariance = covariance
        self.velocity_variance += velocity_noise

    def correct(self, measured: float, noise: float) -> None:
        """K = P H' / (H P H' + R);  x += K (z - H x);  P -= K H P."""
        spread = self.variance + noise
        gain = self.variance / spread
        velocity_gain = self.covariance / spread
        surprise = measured - self.position
        self.position += gain * surprise
        self.velocity += velocity_gain * surprise
        self.velocity_variance -= velocity_gain * self.covariance
        self.covariance = velocity_gain * noise
        self.variance = gain * noise

    def follow(self, leader: "Axis", position: float) -> None:
        """Go to `position`, and move from there as `leader` does."""
        self.position = position
        self.velocity = leader.velocity
        self.variance = leader.variance
        self.covariance = leader.covariance
        self.velocity_variance = leader.velocity_variance
