# SPDX-License-Identifier: MIT
"""Measures the text routines beside simdutf, Go and CPython.

Prints tables, and leaves text.rows (NAME RATIO) and text.json (for plot.py) in
the folder that holds the workers.
"""

import argparse
import json
import os
import re
import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import geometric_mean

import texts
from tables import markdown
from texts import Text
from timing import Entrant, Worker, race

SIZES = {"64 B": 64, "4 KiB": 4096, "64 MiB": 64 << 20}
SHORT_SIZES = [16, 64, 256]
# The others reuse their output buffer, so spare CPython its page faults too.
WARM_HEAP = "GLIBC_TUNABLES=glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=4294967296"
SIMDUTF_AVX2 = "simdutf, AVX2"

Speeds = dict[str, float]  # GB/s by entrant
Table = dict[str, Speeds]  # by text, or by size
Lineup = Callable[[Text], dict[str, Entrant]]


class Field:
    """The workers, and who takes part in each comparison."""

    def __init__(self, folder: Path) -> None:
        self.bslice = Worker(str(folder / "bslice"))
        self.go = Worker(str(folder / "go"))
        script = Path(__file__).with_name("worker.py")
        self.python = Worker("env", WARM_HEAP, str(folder / "python"), str(script))
        self.simdutf: dict[str, Worker] = {}
        if (folder / "simdutf").exists():
            self.simdutf["simdutf"] = Worker(str(folder / "simdutf"))
        # On short text, any of its implementations can be the fastest.
        self.simdutf_forms: list[Entrant] = []
        if self.simdutf:
            for name in subprocess.check_output([folder / "simdutf", "list"], text=True).split():
                worker = Worker(str(folder / "simdutf"), name)
                self.simdutf_forms += [Entrant(worker, "scan-short"),
                                       Entrant(worker, "scan-short-ascii")]
        # Both use the best instructions that the CPU has. If that is AVX-512,
        # they also meet with AVX2, which can be simdutf's faster form.
        self.held: dict[str, Worker] = {}
        if self.bslice.version == "avx512":
            self.held["bslice, AVX2"] = Worker(str(folder / "bslice"), "avx2")
            if self.simdutf:
                self.simdutf[SIMDUTF_AVX2] = Worker(str(folder / "simdutf"), "haswell")

    def describe(self) -> str:
        cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        peers = {**self.simdutf, "Go": self.go, "CPython": self.python}
        peers.pop(SIMDUTF_AVX2, None)
        return (
            f"Native, on {cpu[1] if cpu else os.uname().machine}. "
            f"bslice ({self.bslice.version}); "
            + "; ".join(f"{name} {worker.version}" for name, worker in peers.items())
            + ("." if self.simdutf else "; simdutf is not installed.")
        )

    def pair(self, operation: str, theirs: str = "") -> dict[str, Entrant]:
        """bslice, and simdutf if it is installed."""
        return {"bslice": Entrant(self.bslice, operation)} | {
            name: Entrant(worker, theirs or operation) for name, worker in self.simdutf.items()
        }

    def pairs(self, operation: str) -> dict[str, Entrant]:
        held = {name: Entrant(worker, operation) for name, worker in self.held.items()}
        return self.pair(operation) | held

    def scan(self, _: Text) -> dict[str, Entrant]:
        return self.pairs("scan") | {
            "bslice, portable": Entrant(self.bslice, "scan-portable"),
            "Go": Entrant(self.go, "scan"),
        }

    def convert(self, _: Text) -> dict[str, Entrant]:
        return self.pairs("convert") | {
            "bslice, two passes": Entrant(self.bslice, "convert-user"),
            "memcpy": Entrant(self.bslice, "memcpy"),
        }

    def decode(self, text: Text) -> dict[str, Entrant]:
        python = Entrant(self.python, "decode")
        return self.pair("decode", f"decode-{text.width}") | {"CPython": python}

    def to_utf16(self, _: Text) -> dict[str, Entrant]:
        return self.pair("to-utf16", "decode-2")

    def from_utf16(self, _: Text) -> dict[str, Entrant]:
        return self.pair("from-utf16")

    def encode(self, _: Text) -> dict[str, Entrant]:
        return self.pair("encode")

    def invalid(self, _: Text) -> dict[str, Entrant]:
        return {"bslice": Entrant(self.bslice, "scan"), "Go": Entrant(self.go, "count")}

    def append(self) -> dict[str, Entrant]:
        return {
            "bslice": Entrant(self.bslice, "append"),
            "by hand": Entrant(self.bslice, "append-by-hand"),
        }


def mean(table: Table) -> Speeds:
    names = next(iter(table.values()))
    return {n: geometric_mean(row[n] for row in table.values()) for n in names}


def ratio(speeds: Speeds, peer: str, ours: str = "bslice") -> str:
    if peer not in speeds:
        return f"n/a (no {peer})"
    return f"{speeds[ours] / speeds[peer]:.2f}"


def ratio_without_avx512(speeds: Speeds) -> str:
    held = ", AVX2" if "bslice, AVX2" in speeds else ""
    return ratio(speeds, f"simdutf{held}", f"bslice{held}")


def lowest_of(rows: Iterable[Speeds], peer: str) -> Speeds:
    return min(rows, key=lambda speeds: speeds["bslice"] / speeds.get(peer, 1))


def worst(table: Table, inputs: list[Text], peer: str) -> Speeds:
    return lowest_of((table[t.name] for t in inputs), peer)


def show(title: str, table: Table, peer: str) -> None:
    names = list(next(iter(table.values())))
    lines = [["GB/s", *names, f"bslice / {peer}"]]
    for label, speeds in table.items():
        lines.append([label, *(f"{speeds[n]:.2f}" for n in names), ratio(speeds, peer)])
    print(f"\n### {title}\n\n{markdown(lines)}", flush=True)


def measure(entrants: dict[str, Entrant], data: bytes, size: int) -> Speeds:
    """Credits simdutf with the faster of its forms."""
    speeds = race(entrants, data, size)
    if SIMDUTF_AVX2 in speeds:
        speeds["simdutf"] = max(speeds["simdutf"], speeds[SIMDUTF_AVX2])
        if "bslice, AVX2" not in speeds:
            del speeds[SIMDUTF_AVX2]
    return speeds


def compare(
    title: str, lineup: Lineup, inputs: list[Text], peer: str = "simdutf", codec: str = "utf-8"
) -> Table:
    """Each text at its own size, then the geometric means at every size."""
    table = {t.name: measure(lineup(t), data := t.encoded(codec), len(data)) for t in inputs}
    means = {"mean": mean(table)}
    for label, size in SIZES.items():
        sized = {t.name: measure(lineup(t), t.strings(size, codec), size) for t in inputs}
        means[f"mean at {label}"] = mean(sized)
    show(title, table | means, peer)
    return table | means


def compare_short(field: Field, inputs: list[Text]) -> Table:
    """Credits simdutf with its fastest form for each text and size. Returns the means."""
    ours = {"bslice": field.bslice} | field.held
    entrants = {name: Entrant(worker, "scan-short") for name, worker in ours.items()}
    forms = {f"form {n}": form for n, form in enumerate(field.simdutf_forms)}
    means: Table = {}
    lowest: Table = {}
    for size in SHORT_SIZES:
        table: Table = {}
        for text in inputs:
            speeds = race(entrants | forms, text.strings(size, "utf-8"), size)
            table[text.name] = {name: speeds[name] for name in ours}
            if forms:
                table[text.name]["simdutf"] = max(speeds[name] for name in forms)
        means[f"mean at {size} B"] = mean(table)
        lowest[f"worst file at {size} B"] = worst(table, inputs, "simdutf")
    show("Scan short text", means | lowest, "simdutf")
    return means


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the workers were built")
    parser.add_argument("corpus", type=Path, nargs="?", help="a folder of *.txt")
    args = parser.parse_args()

    inputs = texts.load(args.corpus)
    valid = [text for text in inputs if text.valid]
    wide = [text for text in valid if not text.ascii] or valid
    bad = [text for text in inputs if not text.valid]

    # The workers inherit this, so all meet the same core and caches.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    field = Field(args.folder)
    print(f"## Text\n\n{field.describe()}")
    scan = compare("Scan", field.scan, valid)
    short = compare_short(field, valid)
    convert = compare("Copy and scan", field.convert, valid)
    invalid = compare("Count invalid text", field.invalid, bad, "Go")
    decode = compare("Scan and decode", field.decode, wide)
    to_utf16 = compare("To UTF-16", field.to_utf16, valid)
    from_utf16 = compare("From UTF-16", field.from_utf16, valid, codec="utf-16-le")
    encode = compare("From UCS-4", field.encode, valid, codec="utf-32-le")
    append = race(field.append(), bytes(8192), 8192)
    show("Append", {"16 B within cap": append}, "by hand")

    rows = {
        "scan": ratio_without_avx512(scan["mean"]),
        "convert": ratio_without_avx512(convert["mean"]),
        "convert-64m": ratio(convert["mean at 64 MiB"], "memcpy"),
        "invalid": ratio(worst(invalid, bad, "Go"), "Go"),
        "decode": ratio(decode["mean"], "CPython"),
        "append": ratio(append, "by hand"),
        "scan-best": ratio(scan["mean"], "simdutf"),
        "scan-short": ratio(lowest_of(short.values(), "simdutf"), "simdutf"),
        "decode-best": ratio(decode["mean"], "simdutf"),
        "to-utf16": ratio(to_utf16["mean"], "simdutf"),
        "from-utf16": ratio(from_utf16["mean"], "simdutf"),
        "encode": ratio(encode["mean"], "simdutf"),
    }
    print(f"\nThe worst file of scan-best: {ratio(worst(scan, valid, 'simdutf'), 'simdutf')}.")
    (args.folder / "text.about").write_text(f"Text rows: {field.describe()}\n")
    figures = {"Scan": scan, "Copy and scan": convert, "Scan and decode": decode}
    (args.folder / "text.json").write_text(json.dumps(figures, indent=1))
    (args.folder / "text.rows").write_text("".join(f"{n} {r}\n" for n, r in rows.items()))


if __name__ == "__main__":
    main()
