# SPDX-License-Identifier: MIT
"""one.py [ROW...]

Prints the races on standard input, with each entrant's cost over the first one's,
and then those rows.
"""

import sys

from results import load, ours, size_name
from rows import named, targets

clocks = load(sys.stdin)
for clock, results in clocks.items():
    for experiment, races in results.items():
        for size, race in races.items():
            print(f"{experiment}, {size_name(size)}, by {clock}")
            for name, cost in race.items():
                print(f"  {name:26}{cost:14,.0f}{cost / ours(race):9.2f}")
if sys.argv[1:]:
    print(f"\n{targets(named(sys.argv[1:]), clocks)}")
