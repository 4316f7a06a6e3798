"""Loading a line: from its files to checked, compiled rules."""

import os
import re
import textwrap
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

from passline import kb
from passline.dsl.compiler import Compiled, compile_program
from passline.dsl.diagnostics import MAX_FILE_CHARACTERS, LineError, Source, suggest
from passline.dsl.model import Camera, Plant
from passline.dsl.program import Function, Program
from passline.dsl.signatures import describe_function
from passline.dsl.values import BUILT_IN_FUNCTIONS
from passline.line_cache import cached

if TYPE_CHECKING:
    from passline.dsl.syntax import Node

Functions = Iterable[Callable[..., Any]] | Mapping[str, Callable[..., Any]]


@dataclass(frozen=True)
class Line:
    """A checked line. It holds no state, so any number of trackers can share one."""

    program: Program
    compiled: Compiled
    sources: tuple[Source, ...]

    @property
    def name(self) -> str:
        return self.plant.name

    @property
    def plant(self) -> Plant:
        return self.program.plant

    @property
    def clips(self) -> str:
        """The CLIPS that runs."""
        return "\n\n".join(self.compiled.constructs) + "\n"

    @property
    def version(self) -> str:
        """A fingerprint of all the text behind it, the standard rules included."""
        return sha256("\0".join(source.text for source in self.sources).encode()).hexdigest()[:12]


def load(
    line: str | os.PathLike[str],
    functions: Functions = (),
    layers: Collection[int] = (1, 2, 3),
    cache: Path | None = None,
) -> Line:
    """Reads a `.line` file, a folder of them, or a bundled line such as "pipe-mill". Raises LineError.

    `functions` are typed Python functions for the line's rules to call. Rules outside `layers` are left out.
    `cache` is a folder of one's own in which to keep checked lines, so that the next load is quicker.
    """
    sources = sources_of(line)
    if cache is None or functions:
        return build(sources, functions, layers)
    inputs = [(source.name, source.text) for source in sources], sorted(layers)
    return cached(cache, inputs, lambda: build(sources, (), layers))


def sources_of(line: str | os.PathLike[str]) -> list[Source]:
    path = Path(line)
    bundled = kb.bundled_lines()
    if str(line) in bundled and not (path.is_file() or files_in(path)):
        return _read_all(bundled[str(line)], f"{line}/")
    if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on text that is too long to be a name
        if "\n" in str(line):
            raise LineError("`load` takes the name of a file or a folder; `loads` takes the text itself")
        hint = suggest(str(line), bundled) or f"the bundled lines are {', '.join(bundled)}"
        raise LineError(f"there is no file, folder or bundled line called {line}: {hint}")
    if path.is_dir() and not files_in(path):
        raise LineError(f"{line} has no .line files")
    return [read_source(file, str(file)) for file in files_in(path) or [path]]


def loads(text: str, functions: Functions = (), layers: Collection[int] = (1, 2, 3), name: str = "<text>") -> Line:
    """As `load`, from the text itself, which may be indented as a whole. `name` stands for the file in messages."""
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\N{BYTE ORDER MARK}"))
    return build([Source(name, textwrap.dedent(text))], functions, layers)


def files_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("[!.]*.[lL][iI][nN][eE]") if not file.is_dir())


def read_source(path: Path, name: str, standard: bool = False) -> Source:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return Source(name, file.read(MAX_FILE_CHARACTERS + 1), standard)
    except UnicodeDecodeError:
        raise LineError(f"{path} is not UTF-8 text: save it with the encoding UTF-8") from None
    except OSError as error:
        raise LineError(f"{path} can't be read: {error.strerror}") from None


def _read_all(folder: Path, prefix: str, standard: bool = False) -> list[Source]:
    return [read_source(file, prefix + file.name, standard) for file in files_in(folder)]


def build(
    sources: Sequence[Source],
    functions: Functions = (),
    layers: Collection[int] = (1, 2, 3),
    given: Sequence["Node"] = (),
) -> Line:
    """`given` are a test's statements, which add to the line's own or take their place."""
    from passline.dsl.checker import check  # a line from the cache needs no parser

    used: list[Source] = []

    def read_rule_set(name: str) -> list[Source]:
        found = _read_all(kb.RULE_SETS[name], f"kb/{name}/", standard=True)
        used.extend(found)
        return found

    library = {name: partial(read_rule_set, name) for name in kb.RULE_SETS}
    program = check(sources, library, _signatures(functions), layers, _camera_fault, given)
    return Line(program, compile_program(program, kb.PRELUDE.read_text(encoding="utf-8")), (*used, *sources))


def _camera_fault(camera: Camera) -> str | None:
    from passline.calibrating import calibration_of
    from passline.perception.cameras.calibration import CalibrationError
    from passline.perception.cameras.projection import Lane, LaneProjection

    frame_px = (int(camera.frame[0]), int(camera.frame[1])) if camera.frame else None
    try:
        calibration = calibration_of(camera)
        for lane in camera.lanes:
            LaneProjection(calibration, Lane(lane.area, lane.y, lane.start, lane.end, camera.piece_width), frame_px)
    except CalibrationError as error:
        return str(error).removeprefix(f"camera {camera.name}: ")
    except (ArithmeticError, ValueError):  # numpy's LinAlgError is a ValueError
        return "its numbers are too far apart in size to be solved: check their units"
    return None


def _signatures(functions: Functions) -> dict[str, Function]:
    from passline.engine.functions import standard_functions  # numpy comes with it

    known = dict(standard_functions())
    named = functions if isinstance(functions, Mapping) else {getattr(f, "__name__", str(f)): f for f in functions}
    for name, function in named.items():
        if name in known or name in (*BUILT_IN_FUNCTIONS, "fire") or not name.isidentifier():
            raise ValueError(f"a function can't be called {name}: pass {{'another_name': function}}")
        known[name] = describe_function(name, function)
    return known
