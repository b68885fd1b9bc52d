# SPDX-License-Identifier: GPL-2.0-only
"""layers.py FOLDER: checks that the module's dependencies point one way.

FOLDER is kmod/ as Kbuild left it, with each object beside its source. A file may
include or call only its own layer and those below, no files may form a cycle,
and only the array's own code may touch its page list.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# From the bottom. "base" is the rest of kmod/ itself.
LAYERS = ["base", "utf8", "simd", "memory", "text", "object", "channel", "file", "ioctl", "top"]
TOP = {"main", "fops"}


def unit(path: Path) -> str:
    """A source file, its header and its object count as one."""
    return str(path.with_suffix(""))


def height(name: str) -> int:
    folder, slash, _ = name.partition("/")
    return LAYERS.index(folder if slash else "top" if name in TOP else "base")


def symbols(path: Path, option: str) -> list[str]:
    command = ["nm", "--extern-only", "--format=just-symbols", option, str(path)]
    return subprocess.check_output(command, text=True).split()


def calls(root: Path) -> Iterator[tuple[str, str, str]]:
    objects = {unit(path.relative_to(root)): path for path in root.rglob("*.o")}
    if not objects:
        sys.exit(f"{root} has no objects")
    home = {s: name for name, path in objects.items() for s in symbols(path, "--defined-only")}
    for name, path in objects.items():
        for symbol in symbols(path, "--undefined-only"):
            if symbol in home:
                yield name, home[symbol], symbol


def includes(root: Path) -> Iterator[tuple[str, str, str]]:
    for path in root.rglob("*.[ch]"):
        for header in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE):
            beside = path.parent / header
            found = beside.relative_to(root) if beside.exists() else Path(header)
            yield unit(path.relative_to(root)), unit(found), header


def faults(root: Path) -> Iterator[str]:
    graph: TopologicalSorter[str] = TopologicalSorter()
    for user, used, what in [*calls(root), *includes(root)]:
        # The one exception: whatever makes a file has to name its operations.
        if used in ("fops", user):
            continue
        if height(used) > height(user):
            yield f"{user} uses {what} from {used}, which is in a higher layer"
        # The text routines share one header, so only their calls can be ordered.
        if not (used.startswith("utf8/") and what.endswith(".h")):
            graph.add(user, used)
    try:
        graph.prepare()
    except CycleError as error:
        yield "these files form a cycle: " + " <- ".join(error.args[1])
    for path in root.rglob("*.[ch]"):
        if unit(path.relative_to(root)) != "memory/array" and "->pages" in path.read_text():
            yield f"{path.relative_to(root)} touches an array's page list"


def main() -> int:
    found = list(faults(Path(sys.argv[1])))
    for fault in found:
        print(f"kmod: {fault}", file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
