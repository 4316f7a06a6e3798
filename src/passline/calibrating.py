"""From a camera as a line declares it to the map between its pixels and the plant."""

from functools import lru_cache

from passline.dsl.model import Camera
from passline.perception.cameras.calibration import Calibration, CalibrationError
from passline.perception.cameras.watch import CameraSetup, Lane


def setup_of(camera: Camera) -> CameraSetup:
    sd_m = camera.ends_within / 2
    lanes = [Lane(a.area, a.y, a.start, a.end, camera.piece_width, camera.lane_width, sd_m) for a in camera.lanes]
    frame_px = (int(camera.frame[0]), int(camera.frame[1])) if camera.frame else None
    return CameraSetup(camera.name, calibration_of(camera), lanes, frame_px, camera.period)


@lru_cache(maxsize=1024)  # each test of a line asks again
def calibration_of(camera: Camera) -> Calibration:
    try:
        if camera.pose is None or camera.frame is None:
            return Calibration.from_points([((x, y), (u, v)) for (x, y), (u, v) in camera.points])
        (x, y, z), (aim_x, aim_y), (width, height) = camera.pose.position, camera.pose.looking_at, camera.frame
        return Calibration.from_pose(camera.pose.focal_px, (width / 2, height / 2), (x, y, z), (aim_x, aim_y))
    except CalibrationError as error:
        raise CalibrationError(f"camera {camera.name}: {error}") from None
