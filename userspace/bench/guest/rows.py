# SPDX-License-Identifier: MIT
"""rows.py ROW...

The rows that have targets. Prints the experiments that the named ones need, or
with "channels" those of every row for a channel in C.
"""

import sys
from collections.abc import Iterable
from typing import NamedTuple

from results import CLOCKS, KIB, MIB, Clocks, Results, ratio
from tables import markdown


class Row(NamedTuple):
    """The lowest ratio to a peer over some experiments, at some sizes or at all."""

    name: str
    target: float
    experiments: list[str]
    peer: str
    sizes: tuple[int, ...] = ()
    native: bool = False

    def measured(self, results: Results) -> float | None:
        """The instruction clock has one CPU, and so runs only some experiments."""
        if self.name == "facts" and "facts" in results:
            return results["facts"][KIB][self.peer] / results["facts"][256 * MIB][self.peer]
        ran = (results[name] for name in self.experiments if name in results)
        ratios = (ratio(races[size], self.peer) for races in ran for size in self.sizes or races)
        return min(ratios, default=None)

    def by_clock(self, clocks: Clocks) -> list[float | None]:
        return [
            self.measured(results) if self.native == (clock == "native") else None
            for clock, results in clocks.items()
        ]

    def lowest(self, clocks: Clocks) -> float:
        return min(figure for figure in self.by_clock(clocks) if figure is not None)


def both(*experiments: str) -> list[str]:
    return [name + cpus for name in experiments for cpus in ("", "-2-cpus")]


SIZES = (64, KIB, 4 * KIB, 64 * KIB, MIB)
CHANNEL_ROWS = [
    Row("stream-ring", 0.9, both("stream"), "ring", SIZES),
    Row("stream-64", 4, both("stream"), "socket", SIZES[:1]),
    Row("stream", 1.4, both("stream"), "socket", SIZES[1:]),
    Row("stream-many", 2, both("stream-100", "stream-1000"), "socket"),
    Row("stream-plain", 1, ["stream-plain", "stream-plain-100"], "socket"),
    Row("quiet-sender", 0.5, both("quiet-sender"), "socket"),
    Row("round-trip", 1.1, ["round-trip"], "socket"),
    Row("round-trip-2", 3, ["round-trip-2-cpus"], "socket"),
]
ROWS = [
    Row("cycle", 1.5, ["cycle"], "memfd", (MIB, 16 * MIB, 64 * MIB)),
    Row("cycle-huge", 1, ["huge"], "memfd"),
    Row("receive", 5, ["receive"], "memfd"),
    Row("facts", 0.8, ["facts"], "query"),
    Row("stream-batch", 5, ["stream-batch"], "sendmmsg"),
    Row("stream-iceoryx", 1, ["stream"], "iceoryx", SIZES),
    Row("cycle-reuse", 3, ["cycle-reuse"], "memfd"),
    Row("window-facts", 50, ["window-facts"], "scan"),
    Row("python-arrays", 8, ["python-arrays"], "standard", (16 * MIB,)),
    Row("python-queue", 1.5, ["python-queue", "python-queue-4"], "standard"),
    Row("python-sizes", 0.91, ["python-arrays", "python-queue-bytes"], "standard"),
    Row("rust-stream", 0.91, ["rust-stream"], "c"),
    Row("cpp-stream", 0.91, ["cpp-stream"], "c"),
    Row("python-pool", 10, ["python-pool"], "pickle"),
    Row("python-stream", 2, ["python-stream"], "pipe"),
    Row("go-stream", 1.5, ["go-stream"], "socket"),
    Row("go-http", 1, both("go-http"), "socket"),
    *CHANNEL_ROWS,
    Row("conn-request", 1.5, ["conn-request-2-cpus"], "socket"),
    Row("conn-setup", 0.7, both("conn-setup"), "socket"),
    Row("conn-no-module", 0.9, both("conn-no-module"), "socket", native=True),
]


def named(names: Iterable[str]) -> list[Row]:
    choices = {row.name: [row] for row in ROWS} | {"channels": CHANNEL_ROWS}
    try:
        return [row for name in names for row in choices[name]]
    except KeyError as name:
        sys.exit(f"no row is called {name}; there are {', '.join(choices)}")


def targets(rows: list[Row], clocks: Clocks) -> str:
    lines = [["row", "at least", *(f"by {CLOCKS[c]}" for c in clocks), "target"]]
    for row in rows:
        figures = row.by_clock(clocks)
        verdict = "not run"
        if any(figures):
            verdict = "met" if row.lowest(clocks) >= row.target else "**missed**"
        cells = ("" if figure is None else f"{figure:.2f}" for figure in figures)
        lines.append([row.name, f"{row.target:g}", *cells, verdict])
    return markdown(lines)


def experiments(rows: list[Row]) -> list[str]:
    """Of a stream's many entrants and sizes, only those that the rows compare."""
    wanted = {
        (name, size if name.startswith("stream") else 0): None
        for row in rows
        for name in row.experiments
        for size in row.sizes or [0]
    }
    peers = "+".join(sorted({"bslice", "socket", "ring", *(row.peer for row in rows)}))
    return [f"{name}:{n}:{peers}" if name.startswith("stream") else name for name, n in wanted]


if __name__ == "__main__":
    print(*experiments(named(sys.argv[1:])))
