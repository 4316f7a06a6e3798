"""What the benchmarks share: their command line's shape, and their Markdown."""

import argparse
import os
import platform
import re
from pathlib import Path


def argument_parser(description):
    return argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)


def count(text):
    """For an option that gives a size."""
    if int(text) < 1:
        raise argparse.ArgumentTypeError("give 1 or more")
    return int(text)


def print_table(caption, columns, rows):
    """Rows are printed as they come, so that a long run shows how far it is."""
    print(f"{caption}\n")
    for row in (columns, ["---"] * len(columns)):
        _print_row(row)
    for row in rows:
        _print_row(row)
    print()


def print_hardware():
    cpu_info = Path("/proc/cpuinfo")
    model = re.search(r"^model name\s*: (.+)", cpu_info.read_text(), re.MULTILINE) if cpu_info.exists() else None
    processor = model[1] if model else platform.processor() or platform.machine()
    print(f"Measured on {processor}, {os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}.")


def _print_row(cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
