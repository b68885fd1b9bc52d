# SPDX-License-Identifier: GPL-2.0-only
"""Runs the native tests and the guests, one to a CPU, and adds up their results."""

import argparse
import base64
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from tap import Tally, judge

BUILD = Path(os.environ["O"]).resolve()
# What the harness prints around each test, besides the TAP result.
CHATTER = re.compile(r"$|TAP version|#\s+(RUN|OK|Starting|PASSED:|Totals:) ")


class Guest(NamedTuple):
    kernel: str
    passes: str
    log: Path


def report(name: str, lines: list[str], status: int, start: float) -> Tally:
    """Prints a program's output in one piece, so that guests do not interleave."""
    tally = judge(name, lines, status)
    shown = [f"# {name}", *(line for line in lines if not CHATTER.match(line))]
    shown.append(f"# {name}: {tally} in {time.monotonic() - start:.1f} s\n\n")
    print("\n".join(shown), end="", flush=True)
    return tally


def spawn(*command: str) -> "subprocess.Popen[str]":
    # A version manager's python3 is a chain of scripts, and slow in a guest.
    environment = {**os.environ, "PATH": "/usr/bin:" + os.environ["PATH"]}
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                            env=environment, errors="backslashreplace")


def run_make(target: str) -> Tally:
    start = time.monotonic()
    make = spawn("make", "-s", target)
    return report(target, make.communicate()[0].splitlines(), make.returncode, start)


def save(content: str, name: str) -> None:
    path = BUILD / Path(name).resolve().relative_to(BUILD)
    path.write_bytes(base64.b64decode(content))


def guests(choices: list[str]) -> Iterator[Guest]:
    """Each choice is a kernel and its passes, with a slash where another guest starts."""
    for choice in choices:
        kernel, lists = choice.split(maxsplit=1)
        for n, passes in enumerate(lists.split("/")):
            yield Guest(kernel, passes, BUILD / f"console-{kernel}{f'-{n + 1}' if n else ''}.log")


def run_guest(guest: Guest, args: argparse.Namespace, started: set[str]) -> Tally:
    """Adds the name of each test that it starts to `started`."""
    kernel, passes, log = guest
    tally, name, start = Tally(), kernel, time.monotonic()
    lines: list[str] = []

    vm = spawn("selftests/vm/run", "--kernel", kernel, "--memory", args.memory,
               "--timeout", args.timeout, "--log", str(log),
               "--", "selftests/runner/guest", passes, *args.tests)
    assert vm.stdout
    for line in vm.stdout:
        match line.rstrip("\n").split(" ", 3):
            case ["#>", "begin", *words]:
                name, start = " ".join([kernel, *words]), time.monotonic()
                started.add(words[-1])
            case ["#>", "end", status]:
                tally.add(report(name, lines, int(status), start))
                name, lines = kernel, []
            case ["#>", "file", content, path]:
                save(content, path)
            case _:
                lines.append(line.rstrip("\n"))

    # A kernel report or a leak fails the guest, whatever its tests said.
    if vm.wait():
        tally.add(report(name, lines, vm.returncode, start))
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--make", action="append", default=[], metavar="TARGET")
    parser.add_argument("--guest", action="append", default=[], metavar="'KERNEL PASS...'")
    parser.add_argument("--memory", default="2G")
    parser.add_argument("--timeout", default="2400")
    parser.add_argument("tests", nargs="*")
    args = parser.parse_args()
    if not args.tests and not args.make:
        parser.error("no test has such a name")

    total = Tally()
    started: set[str] = set()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        # The guests take longest, so they start first.
        chosen = guests(args.guest if args.tests else [])
        jobs = [pool.submit(run_guest, guest, args, started) for guest in chosen]
        jobs += [pool.submit(run_make, target) for target in args.make]
    for job in jobs:
        total.add(job.result())
    if args.tests and started.isdisjoint(args.tests):
        total.failed.append("no test ran: these passes include none of those chosen")

    print(*total.failed, *total.skipped, total, sep="\n")
    return 1 if total.failed or total.skipped else 0


if __name__ == "__main__":
    sys.exit(main())
