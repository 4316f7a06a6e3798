"""pyarrow imports pandas at many of its calls, if it is installed. That would cost a replay 0.3 s."""

import json
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq

READ_THEM = """
import sys
from pathlib import Path

class Watch:
    def find_spec(name, *_):
        assert name != "pandas"

sys.meta_path.insert(0, Watch)
from passline.perception.signals import FileFormat, Tag
from passline.perception.signals.reader import SignalReader

for path in Path(sys.argv[1]).iterdir():
    (batch, *_) = SignalReader([path], [Tag("A", "number"), Tag("B", "text")], FileFormat(zone="UTC"))
    assert batch.values[0] == 1.5, path
try:
    __import__("pyarrow").array([1])
except AssertionError:
    print("the watch works")
"""


def test_no_format_makes_pyarrow_import_pandas(tmp_path):
    stamps = ["2027-01-14T06:00:00Z", "2027-01-14T06:00:09Z"]
    files = {
        "long": "time,tag,value,quality\n0,A,1.5,Good\n0,B,,Good\n1,A,No Data,Good\n1,B, x ,Bad\n9,A,2,\n",
        "wide": "Date;Time;A;B\n14.01.2027;6:00:00 AM;1,5;\n14.01.2027;6:00:09 AM;;x\n",
        "newest first": "time,A,B\n9,2,y\n0,1.5,x\n",
        "trend": f"A Time,A ValueY,B Time,B ValueY\n{stamps[0]},1.5,{stamps[0]},x\n{stamps[1]},2,,\n",
        "json": "".join(json.dumps({"time": stamp, "A": 1.5, "B": "x"}) + "\n" for stamp in stamps),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    times = pa.array(stamps).cast(pa.timestamp("ms", "UTC"))
    pq.write_table(pa.table({"time": times, "A": [1.5, None], "B": ["x", "y"]}), tmp_path / "parquet")

    finished = subprocess.run([sys.executable, "-c", READ_THEM, tmp_path], capture_output=True, text=True)

    assert (finished.stderr, finished.stdout) == ("", "the watch works\n")
