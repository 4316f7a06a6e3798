import shutil
from itertools import chain, repeat

import av
import cv2
import numpy as np
import pytest
from vision.stagecraft import BELT, CAMERA, RATE_HZ, START, UNMETERED, Set, command, rows, write_signals, write_video

from passline.perception.video import reading
from passline.perception.video.folders import read_picture
from passline.perception.video.reading import VideoFile
from passline.training.labelled import read_labelled


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("video")
    (folder / "belt.line").write_text(BELT + CAMERA)
    write_video(folder / "C1_2027-01-04_06-00-00.mp4", Set().pictures(6))
    write_signals(folder / "signals.csv", 6)
    return folder


def video(files):
    return next(files.glob("C1_*.mp4"))


def last_tail_m(out):
    return float(rows(out / "positions.csv")[-1]["tail_m"])


def run(files, out, *inputs):
    return command("run", files / "belt.line", *inputs, "--out", out)


def test_video_corrects_a_drive_that_reads_low(files, tmp_path):
    signals = write_signals(tmp_path / "low.csv", 6, speed=0.93)
    assert run(files, tmp_path / "blind", signals).exit_code == 0
    assert run(files, tmp_path / "seeing", signals, video(files)).exit_code == 0
    assert last_tail_m(tmp_path / "blind") == pytest.approx(6.58, abs=0.02)
    assert last_tail_m(tmp_path / "seeing") == pytest.approx(7.0, abs=0.17)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        (lambda n: f"20270104T06000{n // 10}.{n % 10}00Z.jpg", ()),
        (lambda n: f"cam_{1799042400000 + 100 * n}.JPG", ()),
        (lambda n: f"C1_20270104_060000_{n:06}.jpg", ("--fps", 10)),
        (lambda n: f"frame{n}.png", ("--fps", 10, "--start", START)),
    ],
)
def test_a_folder_of_pictures_is_a_video(files, tmp_path, name, options):
    (tmp_path / "shots").mkdir()
    for number, frame in enumerate(VideoFile(video(files))):
        if number % 7 != 3:
            cv2.imwrite(tmp_path / "shots" / name(number), frame.picture())
    signals = write_signals(tmp_path / "low.csv", 6, speed=0.93)
    assert run(files, tmp_path / "out", signals, tmp_path / "shots", *options).exit_code == 0
    assert last_tail_m(tmp_path / "out") == pytest.approx(7.0, abs=0.17)


@pytest.mark.parametrize(("tail_m", "speed"), [(-3.5, 3.0), (12.5, -3.0)])
def test_a_video_alone_gives_one_piece_and_its_direction(tmp_path, tail_m, speed):
    (tmp_path / "belt.line").write_text(UNMETERED + CAMERA + "    reporting every 250 ms\n")
    film = write_video(tmp_path / "anything.mp4", Set().pictures(7, tail_m, speed))
    assert command("run", tmp_path / "belt.line", film, "--out", tmp_path / "out").exit_code == 0
    assert [piece["piece"] for piece in rows(tmp_path / "out" / "pieces.csv")] == ["bar-1"]
    in_view = [row for row in rows(tmp_path / "out" / "positions.csv") if 1 < float(row["tail_m"]) < 8]
    assert np.diff([float(row["tail_m"]) for row in in_view])[1:] == pytest.approx(speed / 4, abs=0.2)
    assert len(in_view) > 6


def test_annotate_draws_on_every_frame_and_keeps_their_times(files, tmp_path):
    assert run(files, tmp_path, files / "signals.csv", video(files), "--annotate").exit_code == 0
    before, after = list(VideoFile(video(files))), list(VideoFile(tmp_path / "C1.mp4"))
    assert [frame.time_s for frame in after] == pytest.approx([frame.time_s for frame in before], abs=1e-3)
    drawn = np.flatnonzero((cv2.absdiff(before[30].picture(), after[30].picture()).max(axis=2) > 100).any(axis=0))
    assert drawn.min() == pytest.approx(Set().viewpoint.pixels((4, 0, 0))[0], abs=12)


def test_annotate_never_writes_over_its_video(files, tmp_path):
    shutil.copy(video(files), tmp_path / "C1.mp4")
    result = run(files, tmp_path, tmp_path / "C1.mp4", "--annotate", "--force")
    assert "would be written over" in result.stderr
    assert (tmp_path / "C1.mp4").read_bytes() == video(files).read_bytes()


def cut_short(files, folder, suffix):
    whole = write_video(folder / f"whole{suffix}", Set().pictures(6))
    (cut := folder / f"{video(files).stem}{suffix}").write_bytes(whole.read_bytes()[: whole.stat().st_size // 2])
    return [cut]


def of_text(files, folder):
    (path := folder / video(files).name).write_text("no video")
    return [path]


def undated(files, folder):
    return [shutil.copy(video(files), folder / "C1.mp4")]


def square(files, folder):
    (folder / "shots").mkdir()
    cv2.imwrite(folder / "shots" / "1799042401.png", np.zeros((64, 64, 3), np.uint8))
    return [folder / "shots"]


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (lambda files, folder: [folder / "C1.mp4"], "there is no video"),
        (of_text, "is not a video"),
        (lambda files, folder: cut_short(files, folder, ".mp4"), "after"),
        (lambda files, folder: cut_short(files, folder, ".mkv"), "cut short"),
        (undated, "nothing tells when"),
        (lambda files, folder: [video(files), "--start", "2027-01-04T07:00"], "60 min after the signals end"),
        (lambda files, folder: [video(files), "--start", "C1=2027-01-04T06:00+01:00"], "60 min before the signals"),
        (lambda files, folder: [video(files), "--model", files / "belt.line"], "is not an ONNX model"),
        (square, "64x64, but the line says 1920x1080"),
    ],
)
def test_a_failing_camera_is_named_and_tracking_goes_on(files, tmp_path, inputs, message):
    result = run(files, tmp_path / "out", files / "signals.csv", *inputs(files, tmp_path))
    assert (result.exit_code, "camera C1" in result.stderr) == (1, True)
    assert message in result.stderr
    assert len(rows(tmp_path / "out" / "positions.csv")) == 7
    assert last_tail_m(tmp_path / "out") == pytest.approx(7.0, abs=0.17)


def test_two_videos_of_one_time_are_not_mixed(files, tmp_path):
    result = run(files, tmp_path / "out", video(files), *undated(files, tmp_path), "--start", START)
    assert "are of the same time" in result.stderr


def test_label_takes_no_frame_from_beyond_the_signals(files, tmp_path):
    command("label", files / "belt.line", write_signals(tmp_path / "s.csv", 2), video(files), "--out", tmp_path / "set")
    assert max(float(path.stem.rpartition("_")[2]) % 60 for path in tmp_path.glob("set/labels/*/*")) <= 2


def test_a_frozen_camera_is_blind_and_no_jam_is_reported(files, tmp_path):
    moving = list(Set().pictures(2))
    film = write_video(tmp_path / video(files).name, chain(moving, repeat(moving[-1], 70)))
    assert run(files, tmp_path / "out", write_signals(tmp_path / "signals.csv", 9), film).exit_code == 0
    (alarm,) = rows(tmp_path / "out" / "alarms.csv")
    assert (alarm["kind"], "frozen" in alarm["advice"]) == ("camera", True)
    assert last_tail_m(tmp_path / "out") == pytest.approx(10.0, abs=0.3)


def test_a_jam_in_a_stream_without_noise_is_seen_if_the_camera_s_clock_ticks(files, tmp_path):
    moving = list(Set().pictures(2))
    pictures = (
        cv2.putText(
            picture.copy(), f"06:00:0{number // RATE_HZ}", (8, 28), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255,) * 3, 2
        )
        for number, picture in enumerate(chain(moving, repeat(moving[-1], 70)))
    )
    film = write_video(tmp_path / video(files).name, pictures)
    assert run(files, tmp_path / "out", write_signals(tmp_path / "signals.csv", 9), film).exit_code == 0
    assert [alarm["kind"] for alarm in rows(tmp_path / "out" / "alarms.csv")] == ["jam"]
    assert last_tail_m(tmp_path / "out") == pytest.approx(2.9, abs=0.3)


def test_a_picture_is_held_to_the_limit_of_a_video_s_frames(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "_MOST_PIXELS", 99)
    cv2.imwrite(str(tmp_path / "1.png"), np.zeros((10, 10), np.uint8))
    with pytest.raises(reading.VideoError, match="frames of 10x10; the limit"):
        read_picture(tmp_path / "1.png")


def test_frames_keep_their_own_uneven_times(tmp_path):
    times = [0, 0.04, 0.08, 0.5, 0.54, 2.0]
    with av.open(tmp_path / "uneven.mkv", "w") as container:
        stream = container.add_stream("mjpeg", 25, width=32, height=32, pix_fmt="yuvj420p")
        for time_s in times:
            frame = av.VideoFrame(32, 32, "yuvj420p")
            frame.pts = 250 + round(25 * time_s)
            container.mux(stream.encode(frame))
    assert [frame.time_s for frame in VideoFile(tmp_path / "uneven.mkv")] == pytest.approx(times, abs=0.021)


def test_label_puts_boxes_where_the_signals_put_the_piece(files, tmp_path):
    line = tmp_path / "belt.line"
    line.write_text((BELT + CAMERA).replace("driven by SPEED", "driven by SPEED, within 0.5 %"))
    result = command("label", line, files / "signals.csv", video(files), "--out", tmp_path / "set", "--every", "100ms")
    assert result.exit_code == 0
    labelled = read_labelled(tmp_path / "set")
    assert labelled.has_strips
    for example in labelled.train + labelled.validation:
        time_s = float(example.picture.stem.rpartition("_")[2]) % 60
        assert example.boxes[0, [1, 3]] * 12 == pytest.approx([1 + time_s, 4 + time_s], abs=0.05)


def test_label_says_what_it_lacks(files, tmp_path):
    result = command("label", files / "belt.line", files / "signals.csv", "--out", tmp_path / "set")
    assert "no piece could be labelled" in result.stderr
    assert not (tmp_path / "set").exists()


def test_the_simulator_films_a_camera(tmp_path):
    assert command("simulate", "bar-mill", "--video", "--minutes", 0.05, "--out", tmp_path).exit_code == 0
    assert {path.suffix for path in (tmp_path / "recording" / "cameras").iterdir()} == {".mp4"}
    assert command("run", "bar-mill", tmp_path / "recording", "--out", tmp_path / "out").exit_code == 0
