import pytest

from passline.perception.signals import FileFormat, RecordingError
from passline.perception.signals.boxes import BoxReader

HEADER = "time,left,top,width,height,confidence\n"


@pytest.mark.parametrize("chunk_bytes", [1, 1 << 20])
def test_frames_come_whole_and_in_order(save, chunk_bytes):
    rows = "10,,,,,\n10.4,1,2,3,4,0.5\n\n10.2,,,,,\n10.4,5,6,7,8,0.25\n3,1,1,1,1,1\n20,,,,,\n"
    path = save(HEADER + rows, "C1.csv.gz")
    reader = BoxReader(path, FileFormat(), chunk_bytes=chunk_bytes)
    assert list(reader) == [(10, []), (10.2, []), (10.4, [(1, 2, 3, 4, 0.5), (5, 6, 7, 8, 0.25)]), (20, [])]
    assert (reader.late_rows, reader.first_late, reader.progress) == (1, f"{path}, line 7", 1)


@pytest.mark.parametrize(
    "text",
    [
        "Time;Top;Left;Width;Height\n0;2;1,5;3;4\n1;;;;\n",
        '{"time": 0, "left": 1.5, "top": 2, "width": 3, "height": 4}\n{"time": 1}\n',
    ],
)
def test_confidence_is_optional(save, text):
    assert list(BoxReader(save(text), FileFormat())) == [(0, [(1.5, 2, 3, 4, 1)]), (1, [])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,left,top,right,bottom\n", 'there is no column "width", "height"'),
        (HEADER + "0,1,2,,4,1\n", "line 2: the box lacks some of"),
        (HEADER + "0,1,2,-3,4,1\n", "line 2: the box has a negative width"),
        (HEADER + "0,1,2,3,4,high\n", 'line 2: column "confidence": "high" is not a number'),
        (HEADER + ",1,2,3,4,1\n", "line 2: the time is missing"),
    ],
)
def test_refused_boxes(save, text, message):
    with pytest.raises(RecordingError, match=message):
        list(BoxReader(save(text), FileFormat()))
