# SPDX-License-Identifier: MIT
"""The tables of bslice.multiprocessing, for report.py."""

from results import MIB, Clocks, lower, ours, ratio, size_name
from tables import markdown


def show_objects(clocks: Clocks) -> None:
    def against(experiment: str, size: int, peer: str = "standard") -> str:
        return str(lower(clocks, experiment, size, lambda race: ratio(race, peer)))

    def shared(form: str) -> str:
        name = f"shared_memory, {form}"
        return str(lower(clocks, "python-arrays", 16 * MIB, lambda race: race[name] / ours(race)))

    sizes = next(r["python-arrays"] for r in clocks.values() if "python-arrays" in r)
    lines = [
        [size_name(size), against("python-arrays", size), against("python-queue-bytes", size)]
        for size in sorted(sizes)
    ]
    for form in "new", "reused":
        lines.append([f"16 MiB, against {form} shared_memory", shared(form), ""])
    header = ["size", "arrays to a Pool and back", "bytes through a Queue"]
    print(f"\n### Python objects, against multiprocessing\n\n{markdown([header, *lines])}")
