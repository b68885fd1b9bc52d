# SPDX-License-Identifier: MIT
"""report.py FOLDER

Prints FOLDER/guest.tsv as tables, and leaves guest.rows (NAME RATIO) beside it.
"""

import sys
from pathlib import Path
from typing import NamedTuple

from results import CLOCKS, KIB, MARKS, MIB, Clocks, Results
from results import best, load, lower, only, ours, ratio, size_name
from tables import markdown


class Row(NamedTuple):
    """The lowest ratio to a peer over some sizes of an experiment, or over all."""

    name: str
    target: float
    experiment: str
    peer: str
    sizes: tuple[int, ...] = ()

    def measured(self, results: Results) -> float:
        races = results[self.experiment]
        if self.name == "facts":
            return races[KIB][self.peer] / races[256 * MIB][self.peer]
        return min(ratio(races[size], self.peer) for size in self.sizes or races)


ROWS = [
    Row("cycle", 2.5, "cycle", "memfd", (MIB, 16 * MIB, 64 * MIB)),
    Row("cycle-huge", 1, "huge", "memfd"),
    Row("receive", 5, "receive", "memfd"),
    Row("facts", 0.8, "facts", "query"),
    Row("stream-64", 2.5, "stream", "socket", (64,)),
    Row("stream", 1.6, "stream", "socket", (KIB, 4 * KIB, 64 * KIB, MIB)),
    Row("stream-batch", 5, "stream-batch", "sendmmsg"),
    Row("stream-iceoryx", 1, "stream", "iceoryx"),
    Row("round-trip", 1.1, "round-trip", "socket"),
    Row("cycle-reuse", 3, "cycle-reuse", "memfd"),
    Row("window-facts", 50, "window-facts", "scan"),
    Row("python-pool", 10, "python-pool", "pickle"),
    Row("python-stream", 2, "python-stream", "pipe"),
    Row("go-stream", 1.5, "go-stream", "socket"),
]
STREAM_PEERS = ["socket", "iceoryx", "plain iceoryx", "ring"]


def show(title: str, header: list[str], lines: list[list[str]]) -> None:
    print(f"\n### {title}\n\n{markdown([header, *lines])}")


class Report:
    def __init__(self, clocks: Clocks) -> None:
        self.clocks = clocks
        self.guest = {clock: results for clock, results in clocks.items() if clock in MARKS}
        self.counted = clocks.get("kvm") or clocks["instructions"]
        self.timed = clocks.get("kvm") or clocks["tcg"]
        self.unit = "µs" if "kvm" in clocks else "1,000 instructions"

    def ratios(self, experiment: str, size: int, peers: list[str]) -> list[str]:
        return [str(lower(self.clocks, experiment, size, lambda r: ratio(r, p))) for p in peers]

    def lowest(self, row: Row) -> float:
        return min(map(row.measured, self.guest.values()))

    def targets(self) -> None:
        lines = [
            [row.name, f"{row.target:g}"]
            + [f"{row.measured(results):.2f}" for results in self.guest.values()]
            + ["met" if self.lowest(row) >= row.target else "**missed**"]
            for row in ROWS
        ]
        show("Targets", ["row", "at least", *(f"by {CLOCKS[c]}" for c in self.guest), "target"], lines)

    def sizes(self, title: str, experiment: str, peers: list[str]) -> None:
        lines = [
            [size_name(size), f"{ours(race) / 1e3:,.1f}", *self.ratios(experiment, size, peers)]
            for size, race in sorted(self.counted[experiment].items())
        ]
        show(title, ["size", f"bslice, {self.unit}", *peers], lines)

    def senders(self) -> None:
        lines = [
            [f"{what}, {size_name(size)}", *self.ratios(experiment, size, STREAM_PEERS)]
            for what, experiment in (
                ("8 senders, 1 CPU", "stream-8"),
                ("1 sender, 2 CPUs", "stream-2-cpus"),
                ("8 senders, 2 CPUs", "stream-8-2-cpus"),
            )
            for size in self.timed[experiment]
        ]
        show("More senders and CPUs", ["stream", *STREAM_PEERS], lines)

    def counts(self) -> None:
        faults, calls = only(self.counted["faults"]), only(self.counted["calls"])
        lines = [[name, f"{faults[name]:,.0f}", f"{calls[name]:,.0f}"] for name in faults]
        show("One cycle of 4 MiB", ["way", "page faults", "system calls"], lines)

    def others(self) -> None:
        huge = only(self.counted["fragmented"])["huge bytes"] / (16 * MIB)
        jobs = [
            ("64 B in batches of 64", "stream-batch", "one write"),
            ("round trip of 64 B, 1 CPU", "round-trip", "ring"),
            ("round trip of 64 B, 2 CPUs", "round-trip-2-cpus", "socket"),
            ("round trip of 64 B, 2 CPUs", "round-trip-2-cpus", "ring"),
            ("16 MiB to a Python worker", "python-pool", "shared_memory"),
            ("1 KiB of Chinese in Go", "go-stream-chinese", "socket"),
            ("1 KiB in batches of 64 in Go", "go-batch", "socket"),
            ("cycle of 16 MiB, one store in each page", "touch", "memfd"),
            (f"cycle of 16 MiB, fragmented ({huge:.0%} in huge pages)", "fragmented", "memfd"),
            ("copy 4 MiB with facts, 1 receiver", "convert-1", "memfd"),
            ("copy 4 MiB with facts, 8 receivers", "convert-8", "memfd"),
            ("256 MiB by 4 KiB appends", "appends", "memfd"),
            ("256 MiB by 4 KiB appends", "appends", "realloc"),
        ]
        lines = [
            [what, peer, *self.ratios(experiment, size, [peer])]
            for what, experiment, peer in jobs
            for size in self.counted.get(experiment) or self.timed[experiment]
        ]
        show("Other jobs", ["job", "peer", "ratio"], lines)

    def scaling(self) -> None:
        def growth(results: Results, experiment: str, name: str) -> str:
            races = results[experiment]
            return f"{races[max(races)][name] / races[min(races)][name]:.2f}"

        timed, cpus = self.timed, only(self.timed["cpus"])
        immortal = timed["interning"][10**6]["bytes"] / 10**6
        lines = [
            ["cycle, 640 MiB over 64 MiB", growth(self.counted, "tenfold", "bslice"), ""],
            *(
                [f"{way} cycles a second, 2 CPUs over 1", f"{cpus[f'{way} 1'] / cpus[f'{way} 2']:.2f}", ""]
                for way in ("bslice", "memfd")
            ),
            ["rune lookup, 256 MiB over 1 MiB", growth(timed, "runes", "lookups"), "3"],
            ["table lookup, 1,000,000 strings over 1,000", growth(timed, "interning", "lookups"), ""],
            *(
                [f"{what} of {size_name(size)}", f"{race['bytes'] / size:.2%}", limit]
                for what, experiment, limit in (
                    ("rune index", "runes", "2%"),
                    ("overhead of a slice", "memory", "1%"),
                )
                for size, race in timed[experiment].items()
            ),
            ["bytes beyond an immortal's text", f"{immortal:.0f}", "128"],
        ]
        show("Scaling and memory", ["what", "measured", "at most"], lines)

    def clocks_compared(self) -> None:
        peers, lines = ["memfd", "pipe", "socket"], []
        for clock, results in self.clocks.items():
            race = results["cycle"][64 * MIB]
            ratios = [*(ratio(race, p) for p in peers), ratio(only(results["receive"]), "memfd")]
            form = best(race, "memfd").removeprefix("memfd, ")
            lines.append([CLOCKS[clock], *(f"{r:.2f}" for r in ratios), form])
        header = ["clock", *peers, "receive", "memfd's best form"]
        show("The clocks compared, at 64 MiB", header, lines)


def main() -> None:
    folder = Path(sys.argv[1])
    report = Report(load((folder / "guest.tsv").read_text().splitlines()))

    print("\n## Sharing\n\nA ratio is the peer's cost over bslice's: above 1, bslice wins.")
    if "kvm" not in report.clocks:
        print("Emulated. Of two clocks the lower ratio is shown: i is instructions, t is time.")
    report.targets()
    report.sizes("A stream of messages", "stream", STREAM_PEERS)
    report.senders()
    report.sizes("A cycle with new memory", "cycle", ["memfd", "pipe", "socket"])
    report.counts()
    report.sizes("A cycle with reused memory", "cycle-reuse", ["memfd", "plain iceoryx", "ring"])
    report.others()
    report.scaling()
    report.clocks_compared()
    (folder / "guest.rows").write_text("".join(f"{r.name} {report.lowest(r):.2f}\n" for r in ROWS))


if __name__ == "__main__":
    main()
