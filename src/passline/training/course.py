"""One whole training: the epochs, the ONNX files, and their scores."""

import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch

from passline.perception.detection.models import SHIPPED, Model
from passline.training import TrainingError, fitting, saving
from passline.training.detector import DetectorLesson
from passline.training.export import export, quantise
from passline.training.labelled import read_labelled
from passline.training.reid import ReidLesson

_MOST_WORKERS = 8


@dataclass(frozen=True)
class Course:
    """`weights` is a file, or "shipped" for those in the package."""

    network: str
    epochs: int
    batch: int
    seed: int = 0
    size: str = "tiny"
    plain: bool = False
    picture_px: int = 320
    weights: str | None = None


def train(
    course: Course,
    data: Path,
    out: Path,
    device: str | None = None,
    resume: bool = False,
    int8: bool = False,
    report: Callable[[fitting.Progress, int, int], None] = lambda progress, steps, epochs: None,
    workers: int | None = None,
) -> dict[Path, dict[str, float]]:
    """Gives the validation scores of each ONNX file. A resumed training keeps the course that it began with."""
    device = _device(device)
    resumed = None
    if resume:
        resumed = saving.load(out / saving.CHECKPOINT, course.network)
        course = replace(Course(**resumed["recipe"]["course"]), weights=str(out / saving.CHECKPOINT))
    elif (out / saving.CHECKPOINT).exists() or (out / saving.WEIGHTS).exists():
        raise TrainingError(f"{out} already has a training in it: go on with --resume, or choose another folder")
    torch.manual_seed(course.seed)
    if workers is None:  # on a CPU, the cores are better spent on the network
        workers = 0 if device == "cpu" else min(_MOST_WORKERS, (os.cpu_count() or 1) - 1)
    lesson = _lesson(course, data, workers)
    lesson.recipe["course"] = asdict(replace(course, weights=None))  # the checkpoint has them by then
    for progress in fitting.fit(lesson, out, course.epochs, course.seed, device, resumed):
        report(progress, lesson.steps, course.epochs)
    paths = [out / f"{course.network}.onnx"]
    export(lesson.network, lesson.size_px, lesson.notes, paths[0])
    if int8:
        paths.append(out / f"{course.network}-int8.onnx")
        quantise(paths[0], lesson.pictures(), paths[1])
    return {path: lesson.scores_of(map(Model(path).run, lesson.pictures())) for path in paths}


def _lesson(course: Course, data: Path, workers: int) -> DetectorLesson | ReidLesson:
    weights = Path(course.weights) if course.weights else None
    if course.weights == "shipped":
        weights = SHIPPED / f"{course.network}.pt"
    if course.network == "reid":
        return ReidLesson(data, course.batch, weights)
    labelled = read_labelled(data)
    return DetectorLesson(labelled, course.size, course.plain, course.picture_px, course.batch, weights, workers)


def _device(name: str | None) -> str:
    if name is None:
        return "cuda" if torch.cuda.is_available() else "cpu"
    cards = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    if name not in (devices := ["cpu", *["cuda"] * bool(cards), *cards]):
        raise TrainingError(f"there is no device {name} here; there is {', '.join(devices)}")
    return name
