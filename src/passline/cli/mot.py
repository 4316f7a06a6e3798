"""`passline mot`: the camera tracker on MOTChallenge files."""

from pathlib import Path

import click


@click.command()
@click.argument("det_txt", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--out",
    required=True,
    metavar="RESULT_TXT",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where to write the tracks.",
)
@click.option("--online", is_flag=True, help="Use no later frame: leave out unvoted starts, and don't fill gaps.")
@click.option("--force", is_flag=True, help="Replace RESULT_TXT if it exists.")
def mot(det_txt: Path, out: Path, online: bool, force: bool) -> None:
    """Track the boxes of a MOTChallenge detection file.

    DET_TXT has a line for each box: frame,id,left,top,width,height,confidence.
    """
    from passline.perception.tracking.motchallenge import (
        DetectionFileError,
        format_rows,
        read_detections,
        track_sequence,
    )

    try:
        if out.exists() and out.samefile(det_txt):
            raise click.ClickException(f"{out} is the detection file: give --out another name")
        if out.exists() and not force:
            raise click.ClickException(f"{out} exists: pass --force to replace it")
        with det_txt.open(encoding="utf-8-sig") as lines:
            frames = read_detections(lines)
        if not frames:
            raise click.ClickException(f"{det_txt} has no detections")
        rows = track_sequence(frames, online=online)
        out.parent.mkdir(parents=True, exist_ok=True)
        with out.open("w" if force else "x", encoding="utf-8") as result:
            result.write(format_rows(rows))
    except DetectionFileError as error:
        raise click.ClickException(f"{det_txt}, {error}") from None
    except UnicodeDecodeError:
        raise click.ClickException(f"{det_txt} is not a UTF-8 text file") from None
    except OSError as error:
        raise click.ClickException(f"{error.filename or out}: {error.strerror}") from None
    click.echo(f"{len({row.track for row in rows})} tracks, {len(rows)} boxes: {out}")
    if not rows:
        click.echo("No object was confidently detected in three frames out of four.", err=True)
