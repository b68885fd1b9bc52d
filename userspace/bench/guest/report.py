# SPDX-License-Identifier: MIT
"""report.py FOLDER

Prints FOLDER/guest.tsv as tables, and leaves guest.rows (NAME RATIO) beside it.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from objects import show_objects
from results import CLOCKS, MIB, Clocks, Race, Results
from results import best, load, lower, only, ours, ratio, size_name
from rows import ROWS, targets
from tables import markdown

STREAM_PEERS = ["socket", "ring", "iceoryx", "plain iceoryx", "plain ring"]
CYCLE_PEERS = ["memfd", "pipe", "socket", "ring"]
MANY = {
    "stream-100": "100 senders",
    "stream-1000": "1,000 senders",
    "stream-plain": "1 sender, no lane",
    "stream-plain-100": "100 senders, no lane",
}


def races(results: Results, jobs: dict[str, str]) -> Iterator[tuple[str, str, int]]:
    """A label, the experiment and the size of each race, on one CPU and on two."""
    for name, what in jobs.items():
        for experiment, cpus in (name, "1 CPU"), (f"{name}-2-cpus", "2 CPUs"):
            for size in results.get(experiment, ()):
                yield f"{what}, {cpus}, {size_name(size)}", experiment, size


def costs(race: Race, peers: list[str], unit: float) -> list[str]:
    entered = {name.split(",")[0] for name in race}
    return [f"{race[best(race, p)] / unit:,.1f}" if p in entered else "" for p in peers]


def show(title: str, header: list[str], lines: list[list[str]]) -> None:
    print(f"\n### {title}\n\n{markdown([header, *lines])}")


class Report:
    def __init__(self, clocks: Clocks) -> None:
        self.clocks = clocks
        self.counted = clocks.get("kvm") or clocks["instructions"]
        self.timed = clocks.get("kvm") or clocks["tcg"]
        self.unit = "µs" if "kvm" in clocks else "1,000 instructions"

    def ratios(self, experiment: str, size: int, peers: list[str]) -> list[str]:
        return [str(lower(self.clocks, experiment, size, lambda r: ratio(r, p))) for p in peers]

    def sizes(self, title: str, experiment: str, peers: list[str]) -> None:
        lines = [
            [size_name(size), f"{ours(race) / 1e3:,.1f}", *self.ratios(experiment, size, peers)]
            for size, race in sorted(self.counted[experiment].items())
        ]
        show(title, ["size", f"bslice, {self.unit}", *peers], lines)

    def streams(self, title: str, jobs: dict[str, str], peers: list[str]) -> None:
        lines = [
            [label, *self.ratios(experiment, size, peers)]
            for label, experiment, size in races(self.timed, jobs)
        ]
        show(title, ["stream", *peers], lines)

    def delays(self) -> None:
        jobs = {"quiet-sender": "a quiet sender's delay", "round-trip": "round trip"}
        peers = ["bslice", "socket", "ring", "spinning socket"]
        found = [*races(self.timed, jobs), ("its CPU time, at both ends", "cpu-time", 64)]
        lines = [[label, *costs(self.timed[name][size], peers, 1e3)] for label, name, size in found]
        show("Delays", ["µs, by time", *peers], lines)

    def connections(self) -> None:
        jobs = {"conn-request": "request and reply", "conn-setup": "connect, ask and close"}
        self.streams("Connections", jobs, ["socket"])
        sizes = only(self.timed["conn-memory"])
        lines = [[name, f"{size:,.0f}"] for name, size in sizes.items()]
        show("The memory of a connection", ["both ends", "bytes"], lines)

    def json_rpc(self) -> None:
        peers = ["bslice", "socket", "spinning socket"]
        found = self.timed["json-rpc"].items()
        lines = [[size_name(size), *costs(race, peers, 1e3)] for size, race in found]
        show("A JSON-RPC exchange on two CPUs, with simdjson", ["µs, by time", *peers], lines)

    def native(self) -> None:
        results, peers = self.clocks["native"], ["bslice", "socket", "ring", "spinning socket"]
        jobs = {"stream": "1 sender", **MANY, "quiet-sender": "quiet", "round-trip": "round trip"}
        jobs["conn-no-module"] = "a connection with no module"
        found = list(races(results, jobs))
        if "cpu-time" in results:
            found.append(("its CPU time, at both ends", "cpu-time", 64))
        lines = [[label, *costs(results[name][size], peers, 1)] for label, name, size in found]
        show("What needs no module, natively", ["ns a message", *peers], lines)

    def counts(self) -> None:
        faults, calls = only(self.counted["faults"]), only(self.counted["calls"])
        lines = [[name, f"{faults[name]:,.0f}", f"{calls[name]:,.0f}"] for name in faults]
        show("One cycle of 4 MiB", ["way", "page faults", "system calls"], lines)

    def others(self) -> None:
        huge = only(self.counted["fragmented"])["huge bytes"] / (16 * MIB)
        jobs = [
            ("64 B in batches of 64", "stream-batch", "one write"),
            ("64 B in batches of 64", "stream-batch", "ring"),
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
        peers, lines = CYCLE_PEERS, []
        for clock, results in self.clocks.items():
            race = results["cycle"][64 * MIB]
            ratios = [*(ratio(race, p) for p in peers), ratio(only(results["receive"]), "memfd")]
            form = best(race, "memfd").removeprefix("memfd, ")
            label = CLOCKS[clock] + (", of a stand-in" if clock == "native" else "")
            lines.append([label, *(f"{r:.2f}" for r in ratios), form])
        header = ["clock", *peers, "receive", "memfd's best form"]
        show("The clocks compared, at 64 MiB", header, lines)


def main() -> None:
    folder = Path(sys.argv[1])
    report = Report(load((folder / "guest.tsv").read_text().splitlines()))

    print("\n## Sharing\n\nA ratio is the peer's cost over bslice's: above 1, bslice wins.")
    if "kvm" not in report.clocks:
        print("Emulated. Of two clocks the lower ratio is shown: i is instructions, t is time.")
    print(f"\n### Targets\n\n{targets(ROWS, report.clocks)}")
    report.sizes("A stream of messages", "stream", STREAM_PEERS)
    few = {"stream": "1 sender", "stream-8": "8 senders"}
    report.streams("More senders and CPUs", few, STREAM_PEERS)
    report.streams("Many senders, and no lane", MANY, STREAM_PEERS[:2])
    report.delays()
    report.json_rpc()
    report.connections()
    report.native()
    report.sizes("A cycle with new memory", "cycle", CYCLE_PEERS)
    report.counts()
    report.sizes("A cycle with reused memory", "cycle-reuse", ["memfd", "plain iceoryx", "plain ring"])
    show_objects(report.clocks)
    report.others()
    report.scaling()
    report.clocks_compared()
    lines = (f"{row.name} {row.lowest(report.clocks):.2f}\n" for row in ROWS)
    (folder / "guest.rows").write_text("".join(lines))


if __name__ == "__main__":
    main()
