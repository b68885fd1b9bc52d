# SPDX-License-Identifier: MIT
"""The lines that the benchmark's programs print, and ratios between them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

KIB, MIB = 1 << 10, 1 << 20
CLOCKS = {"native": "native time", "kvm": "KVM", "instructions": "instructions", "tcg": "time"}
MARKS = {"kvm": "", "instructions": " i", "tcg": " t"}

Race = dict[str, float]  # by entrant, with bslice first
Results = dict[str, dict[int, Race]]  # by experiment and size
Clocks = dict[str, Results]


class Figure(NamedTuple):
    value: float
    clock: str

    def __str__(self) -> str:
        return f"{self.value:.2f}{MARKS[self.clock]}"


def load(lines: Iterable[str]) -> Clocks:
    clocks: Clocks = defaultdict(dict)
    for line in lines:
        clock, experiment, size, name, value = line.split("\t")
        if experiment in ("small", "large"):
            experiment = "cycle"
        clocks[clock].setdefault(experiment, {}).setdefault(int(size), {})[name] = float(value)
    return {clock: clocks[clock] for clock in CLOCKS if clock in clocks}


def size_name(size: int) -> str:
    unit, name = next(u for u in ((MIB, "MiB"), (KIB, "KiB"), (1, "B")) if size % u[0] == 0)
    return f"{size // unit} {name}"


def best(race: Race, peer: str) -> str:
    """The forms of a peer are named "PEER, FORM"."""
    return min((name for name in race if name.split(",")[0] == peer), key=race.__getitem__)


def ours(race: Race) -> float:
    return next(iter(race.values()))


def ratio(race: Race, peer: str) -> float:
    return race[best(race, peer)] / ours(race)


def only(races: dict[int, Race]) -> Race:
    (race,) = races.values()
    return race


def lower(clocks: Clocks, experiment: str, size: int, of: Callable[[Race], float]) -> Figure:
    """The least favourable figure among the guest's clocks that ran this race."""
    return min(
        Figure(of(results[experiment][size]), clock)
        for clock, results in clocks.items()
        if clock in MARKS and size in results.get(experiment, {})
    )
