from dataclasses import dataclass
from pathlib import Path
from passline import kb
from passline.dsl.checker import check
from passline.dsl.diagnostics import Source
from passline.dsl.model import Plant
@dataclass
class Line:
    plant: Plant
def load(name):
    p = kb.bundled_lines().get(str(name)) or Path(name)
    files = sorted(p.glob("*.line")) if p.is_dir() else [p]
    return Line(check([Source(str(f), f.read_text()) for f in files], {"tracking": lambda: [Source("kb", "setting glitch = 0.3 s", True)]}, {}).plant)
