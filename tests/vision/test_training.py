import os
import re
import shutil
import socket
import subprocess
import sys

import numpy as np
import onnx
import pytest
import torch
from vision.stagecraft import BELT, CAMERA, Set, command, write_video

from passline.perception.detection.detector import Detector
from passline.perception.detection.models import SHIPPED, Model, as_input
from passline.perception.detection.strips import STRIP_PX
from passline.perception.video.reading import VideoError
from passline.simulator.rendering import training_sets
from passline.training import TrainingError, course, fitting, saving
from passline.training.augmenting import mirrored
from passline.training.batches import Epoch
from passline.training.detector import DetectorLesson
from passline.training.detector_network import FocalLoss, yolov8
from passline.training.export import export
from passline.training.labelled import read_labelled
from passline.training.reid import ReidLesson

torch.set_num_threads(1)  # tests run side by side


@pytest.fixture(scope="module")
def strips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("strips")
    assert command("render", "detector", "--count", 10, "--seed", 3, "--out", folder).exit_code == 0
    return folder


@pytest.fixture(scope="module")
def trained(strips, tmp_path_factory):
    out = tmp_path_factory.mktemp("trained")
    result = command("train", strips, "--out", out, "--epochs", 15, "--batch", 8, "--int8")
    assert result.exit_code == 0
    return out, result.stdout


def test_a_rendered_set_is_the_same_from_several_processes(strips, tmp_path, monkeypatch):
    monkeypatch.setattr(training_sets, "_STRIPS_A_SHARE", 6)
    assert command("render", "detector", "--count", 10, "--seed", 3, "--jobs", 2, "--out", tmp_path).exit_code == 0
    alone, shared = ({f.relative_to(it): f.read_bytes() for f in it.rglob("*.*")} for it in (strips, tmp_path))
    assert shared == alone


def epoch_of(folder, margin_px=0.0):
    return Epoch(read_labelled(folder).train, np.arange(8).reshape(2, 4), 5, STRIP_PX, True, margin_px)


def test_batches_are_the_same_from_a_worker(strips):
    here, there = (list(epoch_of(strips).batches(workers)) for workers in (0, 1))
    torch.testing.assert_close(there, here, rtol=0, atol=0)


def test_a_worker_s_bad_picture_is_named_plainly(small_set):
    (small_set / "images/train/0000002.jpg").write_bytes(b"")
    with pytest.raises(VideoError, match=r"^\S+0000002.jpg is not a picture$"):
        list(epoch_of(small_set).batches(1))


def test_a_mirrored_box_stays_on_its_piece():
    picture, random = np.zeros((64, 384, 3), np.uint8), np.random.default_rng(0)
    picture[10:20, 30:100] = 1
    varied = [mirrored(picture, np.float32([[0, 30, 10, 100, 20]]), random) for _ in range(20)]
    assert len({boxes.tobytes() for _, boxes in varied}) == 4
    for flipped, boxes in varied:
        _, left, top, right, bottom = boxes[0].astype(int)
        assert flipped[top:bottom, left:right].sum() == picture.sum()


def test_the_margin_that_is_taught_is_taken_off_again_but_not_from_weights_without_one(strips, tmp_path):
    labelled, saved = read_labelled(strips), saving.load(SHIPPED / "detector.pt", "detector")
    saved["recipe"].pop("margin_px", None)
    heights_px = []
    for recipe in (saved["recipe"], {**saved["recipe"], "margin_px": 2.0}):
        saving.save(tmp_path / "weights.pt", recipe, saved["state"])
        network = DetectorLesson(labelled, "tiny", False, 0, 8, tmp_path / "weights.pt").network.eval()
        heights_px.append(network(torch.ones(1, 3, 64, 384))[0][0, 3].max().item())
    assert heights_px[0] - heights_px[1] == pytest.approx(4, abs=1e-3)
    plain, widened = (epoch_of(strips, margin_px)[0][1]["bboxes"] for margin_px in (0.0, 2.0))
    assert (64 * (widened - plain)).mean(0).tolist() == pytest.approx([0, 0, 0, 4], abs=1e-3)


def test_the_loss_falls_and_each_model_is_scored(trained):
    out, report = trained
    losses = list(map(float, re.findall(r"loss (\S+),", report)))
    assert len(losses) == 15
    assert sum(losses[-4:]) < sum(losses[:4])
    for name in ("detector.onnx", "detector-int8.onnx"):
        assert re.search(rf"{name}: mAP@0.5 [\d.]+%, end error", report)
        assert Detector(out / name).sees_strips


def test_onnx_agrees_with_torch_and_keeps_all_eight_se_blocks(strips, tmp_path):
    lesson = DetectorLesson(read_labelled(strips), "tiny", False, 0, 8, SHIPPED / "detector.pt")
    for _ in fitting.fit(lesson, tmp_path, 1, 0, "cpu"):
        pass
    export(lesson.network, lesson.size_px, lesson.notes, tmp_path / "m.onnx")
    picture = next(lesson.pictures())
    with torch.no_grad():
        expected = lesson.network.eval()(torch.from_numpy(as_input(picture)))[0][0].numpy()
    assert Model(tmp_path / "m.onnx").run(picture) == pytest.approx(expected, abs=5e-3)
    for path in (tmp_path / "m.onnx", SHIPPED / "detector.onnx"):
        assert [node.op_type for node in onnx.load(path).graph.node].count("GlobalAveragePool") == 8


def test_the_shipped_weights_are_those_of_the_shipped_model(strips):
    lesson = DetectorLesson(read_labelled(strips), "n", True, 0, 8, SHIPPED / "detector.pt")
    picture = next(lesson.pictures())
    with torch.no_grad():
        confidences = lesson.network.eval()(torch.from_numpy(as_input(picture)))[0][0, 4:].numpy()
    assert Model(SHIPPED / "detector.onnx").run(picture)[4:] == pytest.approx(confidences, abs=0.02)


def test_a_resumed_training_ends_as_an_unbroken_one_does(strips, trained, tmp_path):
    def stop_in_epoch_12(progress, *_):
        if progress.epoch == 12:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        course.train(course.Course("detector", 15, 8), strips, tmp_path, report=stop_in_epoch_12)
    assert "--resume" in command("train", strips, "--out", tmp_path).stderr
    assert "Epoch 1/15" not in command("train", strips, "--out", tmp_path, "--resume").stdout
    resumed, unbroken = (saving.load(out / "weights.pt", "detector")["state"] for out in (tmp_path, trained[0]))
    assert all(torch.equal(resumed[name], unbroken[name]) for name in unbroken)


def test_training_starts_from_ultralytics_weights(strips, tmp_path):
    stock = yolov8("n", 80)
    torch.save({"model": stock}, tmp_path / "stock.pt")
    lesson = DetectorLesson(read_labelled(strips), "tiny", False, 0, 8, tmp_path / "stock.pt")
    assert torch.equal(lesson.network.model[2].cv2[0].conv.weight, stock.model[2].cv2.conv.weight)
    with pytest.raises(TrainingError, match="neither Passline nor Ultralytics"):
        DetectorLesson(read_labelled(strips), "tiny", False, 0, 8, strips / "data.yaml")


def test_focal_loss_all_but_ignores_what_is_easy():
    logits, targets = torch.tensor([-5.0, 0.0]), torch.zeros(2)
    share = FocalLoss()(logits, targets) / torch.nn.functional.softplus(logits)
    assert float(share[0] / share[1]) == pytest.approx((torch.sigmoid(logits[0]).item() / 0.5) ** 2, rel=1e-3)


def test_the_re_identification_network_trains_and_exports(tmp_path):
    assert command("render", "reid", "--count", 12, "--out", tmp_path / "crops").exit_code == 0
    result = command("train", "reid", tmp_path / "crops", "--out", tmp_path / "out", "--epochs", 15, "--int8")
    losses = list(map(float, re.findall(r"loss (\S+),", result.stdout)))
    assert losses[-1] < losses[0] / 2
    lesson = ReidLesson(tmp_path / "crops", 16, tmp_path / "out" / "weights.pt")
    crop = next(lesson.pictures())
    with torch.no_grad():
        expected = lesson.network.eval()(torch.from_numpy(as_input(crop)))[0].numpy()
    assert Model(tmp_path / "out" / "reid.onnx").run(crop) == pytest.approx(expected, abs=0.01)


@pytest.fixture
def small_set(strips, tmp_path):
    shutil.copytree(strips, tmp_path / "set")
    return tmp_path / "set"


@pytest.mark.parametrize(
    "description",
    [
        "path: C:/Users/someone/set\ntrain: images/train\nval: images/val\ntest: images/test\nnames:\n- piece\n- end\n",
        "\ufefftrain: ../images/train\r\nval: ..\\images\\val\r\nnames: {0: piece, 1: end}\r\ndownload: exit(3)\r\n",
    ],
)
def test_a_set_is_read_as_tools_save_it(strips, small_set, description):
    (small_set / "data.yaml").write_text(description)
    (small_set / "args.yaml").write_text("epochs: 3\n")
    for file in small_set.glob("labels/*/*.txt"):
        file.write_text("\ufeff" + file.read_text().replace(" ", "\t").replace("\n", "\r\n\r\n"))
    saved, clean = read_labelled(small_set), read_labelled(strips)
    assert saved.names == clean.names
    assert np.array_equal(*(np.concatenate([each.boxes for each in it.train]) for it in (saved, clean)))


@pytest.mark.parametrize(
    "row", ["0 0,5 0,5 0,1 0,1", "0 120 30 50 10", "7 0.5 0.5 0.1 0.1", "0 0.5 0.5", "0 nan 0 0 0"]
)
def test_a_bad_label_is_named(small_set, row):
    (small_set / "labels/train/0000005.txt").write_text(f"\n{row}\n")
    assert "0000005.txt, line 2" in command("train", small_set, "--out", small_set / "out").stderr


def addresses_used(tmp_path, script):
    """strace sees native libraries too."""
    if not shutil.which("strace") and not os.environ.get("PASSLINE_NO_SKIPS"):
        pytest.skip("strace is not installed")
    calls = "trace=connect,sendto,sendmsg,sendmmsg"
    tracing = ["strace", "-f", "--seccomp-bpf", "-qq", "-e", calls, "-o", tmp_path / "calls"]
    subprocess.run([*tracing, sys.executable, "-c", script], check=True, cwd=tmp_path, capture_output=True)
    return [line for line in (tmp_path / "calls").read_text().splitlines() if "AF_INET" in line]


def test_a_connection_would_be_seen(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert addresses_used(tmp_path, f"import socket; socket.create_connection({server.getsockname()})")


def test_neither_tracking_nor_training_opens_a_connection_and_tracking_loads_no_torch(strips, tmp_path):
    (tmp_path / "belt.line").write_text(BELT + CAMERA)
    write_video(tmp_path / "C1.mp4", Set().pictures(1))
    script = f"""
import sys
from passline.cli.main import main
main("run belt.line C1.mp4 --out result --annotate".split(), standalone_mode=False)
assert "onnxruntime" in sys.modules and not {{"torch", "ultralytics"}} & sys.modules.keys()
main("train {strips} --out model --epochs 1 --int8 --threads 1".split(), standalone_mode=False)
"""
    assert addresses_used(tmp_path, script) == []
    assert (tmp_path / "model" / "detector-int8.onnx").exists()
