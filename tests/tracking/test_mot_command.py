import pytest
from click.testing import CliRunner

from passline.cli.mot import mot

WALK = "".join(f"{frame},-1,{10 + 2 * frame},20,40,100,0.9,-1,-1,-1\n" for frame in (1, 2, 3, 4, 7, 8))


@pytest.fixture
def run(tmp_path):
    def invoke(text, *options, out="result.txt"):
        (tmp_path / "det.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
        return CliRunner().invoke(mot, [str(tmp_path / "det.txt"), "--out", str(tmp_path / out), *options])

    return invoke


@pytest.mark.parametrize(("options", "frames"), [((), [1, 2, 3, 4, 5, 6, 7, 8]), (("--online",), [3, 4, 7, 8])])
def test_tracks_are_written(run, tmp_path, options, frames):
    assert run(WALK, *options).exit_code == 0
    rows = [list(map(float, line.split(","))) for line in (tmp_path / "result.txt").read_text().splitlines()]
    assert [(row[0], row[1], len(row)) for row in rows] == [(frame, 1, 10) for frame in frames]
    assert [row[2] for row in rows] == pytest.approx([10 + 2 * frame for frame in frames], abs=1.0)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + WALK.replace("\n", "\r\n\r\n"),
        WALK.replace(",", " "),
        WALK.replace("\n", ",0.6,0.8\n"),
        "".join(reversed(WALK.splitlines(keepends=True))),
        WALK + "4000000000,-1,1,1,5,5,0.9,-1,-1,-1\n",
    ],
)
def test_variants_of_the_format(run, text):
    assert "1 tracks, 8 boxes" in run(text).output


def test_nothing_is_overwritten_unasked(run, tmp_path):
    (tmp_path / "result.txt").write_text("mine")
    assert "--force" in run(WALK).output
    assert run("bad", "--force").exit_code == 1
    assert (tmp_path / "result.txt").read_text() == "mine"
    assert run(WALK, "--force").exit_code == 0
    assert "is the detection file" in run(WALK, "--force", out="det.txt").output


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no detections"),
        (b"\x1f\x8b\x08", "not a UTF-8 text file"),
        (WALK + "9,-1,3\n", "line 7: expected at least 7 columns"),
        ("frame,id,x,y,w,h,score\n", "line 1: expected only numbers"),
        ("1,-1,nan,2,3,4,0.9\n", "not finite"),
        ("1.5,-1,1,2,3,4,0.9\n", "whole number"),
        ("1,-1,1,2,-3,4,0.9\n", "-3 wide"),
        ("1,-1,1,2,3,4,87\n", "between 0 and 1"),
        (WALK + "9,-1,1,2,3,4,0.9,-1,-1,-1,0.5\n", "appearance vector"),
    ],
)
def test_bad_files_are_refused_with_the_cause(run, tmp_path, text, message):
    result = run(text)
    assert result.exit_code == 1
    assert message in result.output
    assert not (tmp_path / "result.txt").exists()
