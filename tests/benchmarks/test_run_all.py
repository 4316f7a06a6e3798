import subprocess
import sys
from importlib import import_module
from pathlib import Path

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


def run_all(*arguments):
    return subprocess.run([sys.executable, BENCHMARKS / "run_all.py", *arguments], capture_output=True, text=True)


def test_it_has_every_script_that_can_be_run(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    script = import_module("run_all")
    runnable = {path.stem for path in BENCHMARKS.glob("*.py") if '__name__ == "__main__"' in path.read_text()}
    assert set(map(script.name_of, script.BENCHMARKS)) == runnable - {"run_all"}


def test_it_names_what_it_leaves_out_and_fails_with_a_script():
    finished = run_all("--only", "look_alikes", "soak", "--hours", "many")
    assert "Left out: it needs --peers." in finished.stdout
    assert (finished.returncode, finished.stderr.splitlines()[-1]) == (1, "These failed: soak --hours HOURS")
