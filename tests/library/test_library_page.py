import re
from pathlib import Path

PAGE = (Path(__file__).parents[2] / "docs" / "library.md").read_text(encoding="utf-8")


def test_the_examples_print_what_the_page_shows(capsys):
    examples, names = re.findall(r"```python\n(.*?)```\n\n```text\n(.*?)```", PAGE, re.DOTALL), {}
    assert len(examples) == PAGE.count("```python") > 0
    for code, shown in examples:
        exec(code, names)
        assert capsys.readouterr().out == shown
