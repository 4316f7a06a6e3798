"""`passline train`"""

import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from passline.cli.extras import needing

if TYPE_CHECKING:
    from passline.training.fitting import Progress

_POSITIVE = click.IntRange(1)


@click.command(context_settings={"show_default": True})
@click.argument("network_and_data", nargs=-1, required=True, metavar="[detector|reid] DATA")
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The folder to write.")
@click.option("--epochs", default=50, type=_POSITIVE, help="Passes through the data.")
@click.option("--batch", default=16, type=click.IntRange(2), help="Pictures in a step.")
@click.option("--weights", help="Start from a weights.pt, from Ultralytics' YOLOv8 weights, or from `shipped`.")
@click.option("--resume", is_flag=True, help="Go on from the last whole epoch in that folder.")
@click.option("--int8", is_flag=True, help="Write an 8-bit model too.")
@click.option("--device", help="cpu, cuda or cuda:N.  [default: cuda if there is one]")
@click.option("--threads", type=_POSITIVE, help="Use fewer than there are cores if anything else is running.")
@click.option("--workers", type=click.IntRange(0), help="Processes that load pictures.  [default: up to 8 on CUDA]")
@click.option("--seed", default=0, type=click.IntRange(0))
@click.option("--size", default="tiny", type=click.Choice(["tiny", "n", "s", "m", "l", "x"]), help="YOLOv8's scale.")
@click.option("--picture", "picture_px", default=320, type=_POSITIVE, help="The side of a picture that is no strip.")
@click.option("--plain", is_flag=True, help="Leave out the SE blocks and the focal loss.")
def train(
    network_and_data: tuple[str, ...],
    out: Path,
    resume: bool,
    int8: bool,
    device: str | None,
    threads: int | None,
    workers: int | None,
    **options: Any,
) -> None:
    """Train the detector on DATA in YOLO's format, or with `reid` the re-identification network on a folder a piece."""
    *kind, data = network_and_data
    if kind not in ([], ["detector"], ["reid"]):
        raise click.UsageError("give the data's folder, after `detector` or `reid`")
    with needing("train"):
        import torch

        from passline.perception.video.reading import VideoError
        from passline.training import TrainingError, course
    if threads:
        torch.set_num_threads(threads)
    try:
        chosen = course.Course(kind[0] if kind else "detector", **options)
        results = course.train(chosen, Path(data), out, device, resume, int8, _show, workers)
    except (TrainingError, VideoError, OSError) as error:
        raise click.ClickException(str(error)) from None
    except torch.OutOfMemoryError:
        raise click.ClickException("the GPU has too little free memory: begin again with a smaller --batch") from None
    for path, scores in results.items():
        click.echo(f"{path}: {_listed(scores)}")


def _show(progress: "Progress", steps: int, epochs: int) -> None:
    heading = f"Epoch {progress.epoch}/{epochs}"
    if sys.stderr.isatty():
        text = "" if progress.scores else f"{heading}: step {progress.step}/{steps}, loss {progress.loss:.3f}"
        click.echo(f"\r\x1b[K{text}", nl=False, err=True)
    if progress.scores:
        click.echo(f"{heading}: loss {progress.loss:.3f}, {_listed(progress.scores)}")


def _listed(scores: dict[str, float]) -> str:
    return ", ".join(f"{name} {'none' if math.isnan(share) else f'{share:.2%}'}" for name, share in scores.items())
