import gzip

import pytest

from passline.perception.signals import FileFormat, MissingTags, RecordingError, Tag, limits
from passline.perception.signals.reader import SignalReader

TAGS = [Tag("A", "number")]


@pytest.mark.parametrize("chunk_bytes", [1, 1 << 20])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\ntime,A,B\n0,1,2\n\n \n1,1\n", "signals.csv, line 6: .* has 2 cells, but the header has 3"),
        ("time,A\n0,1\n1,1,5\n", "line 3: .* has 3 cells, but the header has 2"),
        ("time,A\n \n0,1\n\n1,x\n", 'line 5: tag "A": "x" is not a number'),
        ("time,A\n1,1\n0,x\n", 'line 3: tag "A": "x"'),
        ('time,A,B\n0,1,"open\n1,2,b\n2,3,shut"\n', "line 2: .* opens a quote"),
        ('time,A,B\n0,1,b\n1,2,"open\n', "line 3: .* opens a quote"),
        ("time,tag,value\n0,A,1\n1,,2\n", 'line 3: the value "2" has no tag'),
        ("time,A,A\n0,1,2\n", '2 columns are named "A"'),
        ("clock,A\n0,1\n", 'no time column was found among "clock", "A".*`time column'),
        ("time,timestamp,A\n0,1,2\n", 'the time could be in any of "time", "timestamp"'),
        ('{"time": 0, "A": 1}\n{"time": 1, "A"\n', "line 2: .* is not valid JSON"),
        ('{"time": 0, "A": 1}\n[1]\n', "line 2: .* is not a JSON object"),
        ('{"time": 0, "A": {"x": 1}}\n', 'line 1: tag "A": .* is not a number'),
        pytest.param('{"time": 0, "B": ' + "[" * 100_000 + "\n", "line 1: .* nested too deeply", id="deep"),
        ('[{"time": 0, "A": 1}]', "this is a JSON array"),
        ("\n\n", "the file is empty"),
        (b"PK\x03\x04....", "spreadsheet or a zip archive"),
        (b"PAR1....", "the Parquet file is damaged"),
        pytest.param(gzip.compress(b"time,A\n0,1\n")[:-9], "gzip data is damaged or cut short", id="cut gzip"),
    ],
)
def test_messages(read, content, message, chunk_bytes):
    with pytest.raises(RecordingError, match=message):
        read(content, TAGS, chunk_bytes)


def test_a_file_that_is_not_there(read, tmp_path):
    with pytest.raises(RecordingError, match=r"gone\.csv: cannot be opened"):
        read(tmp_path / "gone.csv", TAGS)


def test_bytes_that_are_not_text_matter_only_where_they_are_used(read):
    content = "time,A,°C,ID\n0,1,2,Zürich\n".encode("cp1252")
    assert read(content, TAGS) == [(0, "A", 1)]
    with pytest.raises(RecordingError, match=r"line 2: .*Save the file as UTF-8"):
        read(content, [Tag("ID", "text")])


def test_rows_of_unused_tags_are_not_judged(read):
    assert read("time,tag,value,quality\n0,A,1,\nnever,B,x,odd\n1,A,2,\n", TAGS) == [(0, "A", 1), (1, "A", 2)]


def test_a_wide_file_names_all_missing_tags_at_once(save):
    tags = [Tag("HMD_1", "bit"), Tag("FORCE", "number"), Tag("SPARE", "bit", optional=True)]
    with pytest.raises(RecordingError, match=r'2 tags .*\n  "HMD_1" \(did you mean "HMD1"\?\)\n  "FORCE"$') as raised:
        SignalReader([save("time,HMD1\n0,1\n")], tags, FileFormat())
    assert not isinstance(raised.value, MissingTags)


def test_a_long_file_names_them_after_its_last_batch(save):
    tags = [Tag("A", "bit"), Tag("HMD_1", "bit")]
    values = []
    batches = iter(SignalReader([save("time,tag,value\n0,A,1\n0,HMD1,1\n9,A,0\n")], tags, FileFormat()))
    with pytest.raises(MissingTags, match='did you mean "HMD1"') as raised:
        values.extend(value for batch in batches for value in batch.values)
    assert (values, raised.value.tags) == ([1, 0], (tags[1],))


@pytest.mark.parametrize(
    ("where", "hint"), [(("station", "HBW1"), 'did you mean "HBW_1"'), (("cell", "1"), 'no column "cell"')]
)
def test_a_qualifier_that_never_holds_gets_a_hint(read, where, hint):
    with pytest.raises(RecordingError, match=hint):
        read("time,station,A\n0,HBW_1,1\n", [Tag("A", "bit", (where,))])


def test_limit_on_the_length_of_a_line(read):
    start = "time,A,B\n0,1,\n1,2,"
    longest = "x" * (limits.LINE_CHARACTERS - len("1,2,"))
    assert len(read(f"{start}{longest}\n", TAGS)) == 2
    with pytest.raises(RecordingError, match="line 3: the line is over the limit of 1,048,576"):
        read(f"{start}{longest}x\n", TAGS)


def test_limit_on_columns(read):
    with pytest.raises(RecordingError, match="20,001 columns are over the limit of 20,000"):
        read("time,A" + ",B" * (limits.COLUMNS - 1) + "\n", TAGS)


def test_limit_on_rows_that_wait(read, monkeypatch):
    monkeypatch.setattr(limits, "HELD_ROWS", 10)
    with pytest.raises(RecordingError, match="over 10 rows wait"):
        read("time,A\n" + "0,1\n" * 30, TAGS, chunk_bytes=8)
