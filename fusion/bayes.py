"""The Bayesian update of a distribution over states.

Eq. 2, P(s' | events) proportional to P(e | s') sum(P(s' | s, e) P(s)), is `update(predict(prior, ...), ...)`.
"""

from collections.abc import Mapping
from math import fsum

Distribution = dict[str, float]


def update(prior: Mapping[str, float], likelihood: Mapping[str, float]) -> Distribution:
    """P(s | e) = P(e | s) P(s) / sum(P(e | s') P(s')). A state missing from `likelihood` can't give e.

    An event that no possible state could give is taken as a false signal, and leaves the prior as it was.
    """
    joint = {state: probability * likelihood.get(state, 0.0) for state, probability in prior.items()}
    if not all(weight >= 0.0 for weight in joint.values()):
        raise ValueError("probabilities and likelihoods must not be negative")
    total = fsum(joint.values())
    if total == 0.0:
        return dict(prior)
    return {state: weight / total for state, weight in joint.items()}
