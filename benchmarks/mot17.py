"""Passline's box tracker against those of the `trackers` package, on MOT17 detections, scored by TrackEval.

    python benchmarks/mot17.py FOLDER

FOLDER holds a folder for each sequence, with seqinfo.ini, det/det.txt and gt/gt.txt. Every tracker runs with its
defaults on the boxes that score above 0.1. Times are the best of several turns, without reading or writing files.
"""

import configparser
import contextlib
import io
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import supervision
import trackers
import trackeval
from reporting import argument_parser, count, print_hardware, print_table

from passline.perception.tracking.motchallenge import Frame, Row, format_rows, read_detections, track_sequence

LEAST_SCORE = 0.1


class Sequence:
    def __init__(self, folder):
        info = configparser.ConfigParser()
        info.read(folder / "seqinfo.ini")
        self.name = folder.name
        self.length = info.getint("Sequence", "seqLength")
        with (folder / "det" / "det.txt").open() as lines:
            frames = read_detections(lines)
        self.frames, self.detections = {}, {}
        for number in range(1, self.length + 1):
            boxes = [box for box in frames.get(number, Frame()).boxes if box[4] > LEAST_SCORE]
            self.frames[number] = Frame(boxes, [None] * len(boxes))
            table = np.array(boxes).reshape(-1, 5)
            corners = np.hstack([table[:, :2], table[:, :2] + table[:, 2:4]])
            self.detections[number] = supervision.Detections(xyxy=corners, confidence=table[:, 4])


def run_passline(sequence, online):
    start = time.process_time()
    rows = track_sequence(sequence.frames, online=online)
    return rows, time.process_time() - start


def run_peer(sequence, make_tracker):
    tracker = make_tracker()
    start = time.process_time()
    results = {number: tracker.update(detections) for number, detections in sequence.detections.items()}
    seconds = time.process_time() - start
    rows = [
        Row(number, track + 1, (left, top, right - left, bottom - top, 1.0))
        for number, result in results.items()
        for track, (left, top, right, bottom) in zip(result.tracker_id.tolist(), result.xyxy.tolist(), strict=True)
        if track >= 0
    ]
    return rows, seconds


def score(folder, sequences, results):
    """HOTA, MOTA, IDF1 and ID switches of one tracker's rows, over all the sequences."""
    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stdout(io.StringIO()):
        data = Path(scratch, "tracker", "data")
        data.mkdir(parents=True)
        for sequence, rows in zip(sequences, results, strict=True):
            (data / f"{sequence.name}.txt").write_text(format_rows(rows))
        dataset = trackeval.datasets.MotChallenge2DBox(
            {
                "GT_FOLDER": str(folder),
                "TRACKERS_FOLDER": scratch,
                "SKIP_SPLIT_FOL": True,
                "SEQ_INFO": {sequence.name: sequence.length for sequence in sequences},
            }
        )
        evaluator = trackeval.Evaluator({"PLOT_CURVES": False, "OUTPUT_DETAILED": False, "LOG_ON_ERROR": None})
        metrics = [trackeval.metrics.HOTA(), trackeval.metrics.CLEAR(), trackeval.metrics.Identity()]
        scores, _ = evaluator.evaluate([dataset], metrics)
    total = scores["MotChallenge2DBox"]["tracker"]["COMBINED_SEQ"]["pedestrian"]
    clear = total["CLEAR"]
    return 100 * total["HOTA"]["HOTA"].mean(), 100 * clear["MOTA"], 100 * total["Identity"]["IDF1"], clear["IDSW"]


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--turns", type=count, default=3)
    arguments = parser.parse_args()
    sequences = [Sequence(path.parent) for path in sorted(arguments.folder.glob("*/seqinfo.ini"))]
    if not sequences:
        parser.error(f"{arguments.folder} has no sequences")
    runners = {
        "Passline": partial(run_passline, online=False),
        "Passline --online": partial(run_passline, online=True),
        "ByteTrack": partial(run_peer, make_tracker=trackers.ByteTrackTracker),
        "OC-SORT": partial(run_peer, make_tracker=trackers.OCSORTTracker),
        "BoT-SORT": partial(run_peer, make_tracker=partial(trackers.BoTSORTTracker, enable_cmc=False)),
    }
    frames = sum(sequence.length for sequence in sequences)

    def row(name):
        turns = [[runners[name](sequence) for sequence in sequences] for _ in range(arguments.turns)]
        seconds = min(sum(seconds for _, seconds in turn) for turn in turns)
        *percents, switches = score(arguments.folder, sequences, [rows for rows, _ in turns[0]])
        return name, *(f"{percent:.1f}" for percent in percents), switches, f"{frames / seconds:,.0f}"

    columns = ("Tracker", "HOTA", "MOTA", "IDF1", "ID switches", "Frames a second")
    print_table(f"Real detections: {', '.join(sequence.name for sequence in sequences)}.", columns, map(row, runners))
    print_hardware()


if __name__ == "__main__":
    main()
