# SPDX-License-Identifier: MIT
"""Prints the races on standard input, with each entrant's cost over the first one's."""

import sys

from results import load, ours, size_name

for clock, results in load(sys.stdin).items():
    for experiment, races in results.items():
        for size, race in races.items():
            print(f"{experiment}, {size_name(size)}, by {clock}")
            for name, cost in race.items():
                print(f"  {name:26}{cost:14,.0f}{cost / ours(race):9.2f}")
