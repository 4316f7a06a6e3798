"""`passline melt`, and `simulate`, `run` and `demo` on the ingot line."""

import csv
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

import passline
from passline.cli import casting
from passline.cli.main import main
from passline.evaluation.pools import read_truth, score_pools, score_skims
from passline.perception.video.lookout import Sight
from passline.perception.video.reading import Frame, VideoFile
from passline.replay.annotation import Annotator
from passline.simulator.casting import simulate_cast
from passline.simulator.casting.pictures import Film
from passline.simulator.casting.signals import record

START = ("--box", "32,250,116,84", "--handover-y", "130")


def passline_(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def line():
    return passline.load("ingot-line")


@pytest.fixture(scope="module")
def sim(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cast")
    assert not passline_("simulate", "ingot-line", "--minutes", "0.15", "--seed", "2", "--out", folder).exit_code
    return folder


@pytest.fixture
def video(sim):
    return sim / "recording" / "cameras" / "POOLS.mp4"


def test_melt_writes_boxes_a_video_and_the_features(line, sim, video, tmp_path):
    extras = "--annotate", tmp_path / "a.mp4", "--features", tmp_path / "f.png"
    assert "2 targets" in passline_("melt", video, *START, "--out", tmp_path / "b.csv", *extras).output
    told = {frame: next(iter(pools.items())) for frame, pools in read_truth(tmp_path / "b.csv").items()}
    truth = read_truth(sim / "truth" / "boxes.csv")
    assert score_pools(truth, told, line.plant.equipment["POOLS"].pools.beyond_px).overlap > 97
    assert len(list(VideoFile(tmp_path / "a.mp4"))) == len(told) == 225
    assert cv2.imread(str(tmp_path / "f.png")).shape[1] == 7 * 184


def test_a_pool_s_box_is_drawn_where_it_is_in_a_video_of_another_size(line, tmp_path):
    with closing(Annotator(tmp_path / "a.mp4", [line.plant.equipment["POOLS"]], 25)) as annotator:
        world = SimpleNamespace(watch=SimpleNamespace(expected=lambda camera: {}))
        frame = Frame.of(0.0, np.zeros((1040, 360, 3), np.uint8))
        annotator.write(0.0, frame, world, {"POOLS": Sight([(32, 250, 116, 84, 1.0)])})
    (drawn,) = VideoFile(tmp_path / "a.mp4")
    assert cv2.boundingRect(np.uint8(drawn.picture()[..., 0] > 100)) == (64, 500, 232, 168)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--box", "170,250,116,84"), "is not inside the picture"),
        (("--box", "32,250"), "give L,T,W,H"),
        (("--box", "32,114,116,84", "--handover-y", "50"), "empty mould"),
        ((*START, "--annotate", "a.txt"), "name it .mp4"),
        ((*START, "--features", "f.txt"), ".png or .jpg"),
        ((*START, "--features", "b.csv"), "a name of their own"),
    ],
)
def test_a_bad_start_gets_a_message_and_harms_no_file(video, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    Path("b.csv").write_text("mine")
    result = passline_("melt", video, *arguments, "--out", "b.csv", "--force")
    assert result.exit_code
    assert message in result.output
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("b.csv", "mine")]


def test_a_file_is_replaced_only_when_asked(video, tmp_path):
    (tmp_path / "b.csv").write_text("mine")
    assert "--force" in passline_("melt", video, *START, "--out", tmp_path / "b.csv").output
    assert (tmp_path / "b.csv").read_text() == "mine"


def test_an_unreadable_video_is_named_and_a_short_one_is_tracked_as_far_as_it_goes(video, tmp_path):
    (tmp_path / "text.mp4").write_text("not a video")
    (tmp_path / "cut.mp4").write_bytes(video.read_bytes()[: video.stat().st_size // 3])
    for name, message in (("none.mp4", "there is no video"), ("text.mp4", "is not a video"), ("cut.mp4", "tracked")):
        result = passline_("melt", tmp_path / name, *START, "--out", tmp_path / "b.csv")
        assert (result.exit_code, message in result.output) == (1, True)
    assert 20 < len(rows(tmp_path / "b.csv")) < 225


def test_run_gives_the_same_skim_with_signals_and_without(sim, video, tmp_path):
    assert "skims        1 given" in passline_("run", "ingot-line", sim / "recording", "--out", tmp_path / "a").output
    assert not passline_("run", "ingot-line", video, "--out", tmp_path / "b").exit_code
    (fused,), (alone,) = rows(tmp_path / "a" / "skims.csv"), rows(tmp_path / "b" / "skims.csv")
    assert [(row["piece"], row["mould"]) for row in (fused, alone)] == [("H1-1", "1"), ("IC1-1", "")]
    assert [fused[name] for name in ("time", "x_mm", "y_mm")] == [alone[name] for name in ("time", "x_mm", "y_mm")]
    assert "Why it was to be skimmed" in passline_("why", tmp_path / "a", "H1-1").output


def test_the_demo_tells_of_each_skim(monkeypatch):
    monkeypatch.setattr(casting, "MINUTES", 0.18)
    output = passline_("demo", "ingot-line", "--scenario", "clean").output
    assert "1 skims for 1 pools, 0 touching a wall" in output
    assert "a caster's scenarios are" in passline_("demo", "ingot-line", "--scenario", "slow").output


def test_the_simulated_faults_are_raised_and_nothing_else(line):
    cast, tracker, events = simulate_cast(line.plant, "faults", 1, 3), passline.Tracker(line), []
    recorded, view = record(cast), line.plant.equipment["POOLS"].pools
    inputs = [(time, {name: value}, None) for time, name, value in recorded.samples]
    for tick in range(cast.first_frame, len(cast.travel_m), 3):
        beyond_m = (cast.travel_m[tick] - cast.caster.skimming - 0.012) % cast.caster.pitch - cast.caster.pitch + 0.012
        box = (32, 88 - beyond_m / view.pixel_m, 116, 84, 1.0)
        is_due = cast.travel_m[tick] > cast.caster.skimming - cast.caster.pitch + 0.02
        inputs.append((recorded.samples[0][0] + tick / 25, None, {"POOLS": [box] * int(is_due)}))
    for step in sorted(inputs, key=lambda step: step[0]):
        events += tracker.step(*step)
    raised = {(event.detail["alarm"], event.subject) for event in events if event.kind == "alarm"}
    assert raised == {(anomaly.kind, anomaly.subject) for anomaly in recorded.anomalies}
    assert {kind for kind, _ in raised} == {"missed_skim", "skim_window", "stuck_ingot"}


def test_a_seed_gives_one_film(line):
    first, again, other = (next(iter(Film(simulate_cast(line.plant, "harsh", seed))))[0] for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


def test_a_skim_that_touches_a_wall_or_comes_twice_is_scored_so():
    truth, safe = {1: {0: (0, 0, 10, 10)}}, {"x_mm": 20, "y_mm": 20, "width_mm": 30, "height_mm": 30}
    skims = ([(1, safe)], [(1, safe)] * 2, [(1, safe | {"x_mm": 26})])
    scores = [score_skims(truth, each, lambda x, y: 0, 4) for each in skims]
    assert scores == [(1, 1, 0, 5), (1, 0, 0, 5), (1, 0, 1, -1)]


def test_the_benchmark_runs():
    script = Path(__file__).parents[2] / "benchmarks" / "molten_metal.py"
    finished = subprocess.run([sys.executable, script, "parts", "--minutes", "0.01"], capture_output=True, text=True)
    assert "| The paper as printed |" in finished.stdout, finished.stderr
