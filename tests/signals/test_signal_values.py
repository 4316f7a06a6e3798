import pytest

from passline.perception.signals import RecordingError, Tag


@pytest.fixture(params=[1, 1 << 20], ids=["row by row", "whole"])
def values(read, request):
    def values(cells, kind="number", separator=";", **file_format):
        text = f"time{separator}A\n" + "".join(f'{time}{separator}"{cell}"\n' for time, cell in enumerate(cells))
        return [value for _, _, value in read(text, [Tag("A", kind)], request.param, **file_format)]

    return values


def test_bits(values):
    assert values(["TRUE", "false", "ON", "off", "1.0", "0", "Bad Input"], "bit") == [1, 0, 1, 0, 1, 0, None]


@pytest.mark.parametrize("cell", ["Bad Input", "I/O Timeout", "NaN", "inf", "#N/A", "null"])
def test_words_for_no_value(values, cell):
    assert values(["1", cell, "2"]) == [1, None, 2]


def test_texts_keep_their_spelling(values):
    assert values(["007", "1.50", "H1\0\0", "Error", "Bad Input"], "text") == ["007", "1.50", "H1", "Error", None]


def test_an_empty_wide_cell_is_no_sample(values):
    assert values(["1", "", " ", "2"]) == [1, 2]


def test_an_empty_long_cell_is_unknown_or_an_empty_text(read):
    tags = [Tag("A", "number"), Tag("B", "text")]
    assert read("time,tag,value\n0,A,\n0,B,\n", tags) == [(0, "A", None), (0, "B", "")]


def test_json_tells_an_empty_text_from_no_sample(read):
    text = '{"time": 0, "A": "", "B": ""}\n{"time": 1, "A": 1, "B": "a b"}\n{"time": 2, "A": null, "B": null}\n'
    assert read(text, [Tag("A", "number"), Tag("B", "text")]) == [(0, "B", ""), (1, "A", 1), (1, "B", "a b")]


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["1,234", "0,5"], {}, [1.234, 0.5]),
        (["1,234", "0.5"], {}, [1234, 0.5]),
        (["1.234", "1.234,5"], {}, [1234, 1234.5]),
        (["1.234"], {"separator": ","}, [1.234]),
        (["1,234"], {"decimal": ","}, [1.234]),
        (["1,234"], {"decimal": "."}, [1234]),
        (["1.234"], {"decimal": ","}, [1234]),
        (["1'234.5", "1 234", "+1e3", "\u22122"], {}, [1234.5, 1234, 1000, -2]),
    ],
)
def test_decimal_marks(values, cells, options, expected):
    assert values(cells, **options) == expected


@pytest.mark.parametrize(
    ("cells", "kind", "options", "message"),
    [
        (["7", "1,234"], "number", {}, 'line 3: tag "A": "1,234" .*`decimal comma` or `decimal point`'),
        (["7", "1,234"], "number", {"separator": ","}, 'line 3: tag "A": "1,234" .*`decimal comma`'),
        (["7", "1.234"], "number", {}, 'line 3: tag "A": "1.234" .*`decimal point`'),
        (["0.5", "0,5"], "number", {}, 'line 3: tag "A": "0,5" does not fit the decimal point'),
        (["0.5"], "number", {"decimal": ","}, 'line 2: tag "A": "0.5" does not fit the decimal comma'),
        (["1", "1", "12 kN"], "number", {}, 'line 4: tag "A": "12 kN" is not a number'),
        (["1", "2"], "bit", {}, 'line 3: tag "A": "2" is not a bit'),
        (["1", "maybe"], "bit", {}, 'line 3: tag "A": "maybe" is not a bit'),
    ],
)
def test_refused_values(values, cells, kind, options, message):
    with pytest.raises(RecordingError, match=message):
        values(cells, kind, **options)


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [
        ("quality", "192", "0"),
        ("quality", "128", "64"),
        ("Quality", "Good_Provisional", "Bad_Stale"),
        ("quality", "0x00000000", "0x80340000"),
        ("StatusCode", "0", "1073741824"),
    ],
)
def test_a_value_of_bad_quality_is_unknown_and_not_judged(read, column, good, bad):
    text = f"time,tag,value,{column}\n0,A,1,{good}\n1,A,junk,{bad}\n2,A,1,{good}\n"
    assert read(text, [Tag("A", "bit")]) == [(0, "A", 1), (1, "A", None), (2, "A", 1)]


def test_an_unknown_quality_is_refused(read):
    with pytest.raises(RecordingError, match='line 2: "running" in column "status" is no known quality'):
        read("time,tag,value,status\n0,A,1,running\n", [Tag("A", "bit")])
