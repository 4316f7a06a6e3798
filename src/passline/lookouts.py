"""From a camera as a line declares it to the thing that looks at its frames. Needs the `vision` extra."""

from pathlib import Path

from passline.calibrating import setup_of
from passline.dsl import cameras
from passline.dsl.model import Camera
from passline.perception.detection.detector import Detector
from passline.perception.detection.looks import Recogniser
from passline.perception.detection.models import SHIPPED
from passline.perception.melt import PoolBoxes
from passline.perception.melt.lookout import PoolLookout
from passline.perception.video.lookout import LaneLookout, Lookout


def lookout_for(camera: Camera, model: Path | None = None) -> Lookout:
    """`model` takes the place of the camera's own. Raises ValueError, with a message for the user."""
    if (view := camera.pools) and camera.frame:
        return PoolLookout(PoolBoxes(view.first, view.skim_px, view.region), camera.frame)
    detector = Detector(model) if model else Detector(_file(camera.model, "detector"), camera.finding)
    recogniser = Recogniser(_file(camera.recogniser, "reid")) if camera.recogniser else None
    return LaneLookout(setup_of(camera), detector, recogniser)


def _file(written: str | None, network: str) -> Path:
    return SHIPPED / f"{network}.onnx" if written is None or written == cameras.SHIPPED else Path(written)
