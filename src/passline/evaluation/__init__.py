"""Scores the output of a run against the truth of a simulation."""

from passline.evaluation.files import EvaluationError
from passline.evaluation.scores import Scores, evaluate

__all__ = ["EvaluationError", "Scores", "evaluate"]
