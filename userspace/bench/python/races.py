# SPDX-License-Identifier: MIT
"""races.py CLOCK

Races the Python package against multiprocessing's own ways. Prints a line for each
entrant: the clock, the experiment, the size, its name, and nanoseconds a message.
The entrants take turns, and each one's best round counts.
"""

import mmap
import multiprocessing
import sys
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.shared_memory import SharedMemory
from typing import Any

import bslice

FORK = multiprocessing.get_context("fork")
ROUNDS = 5
POOL_BYTES = 16 << 20
STREAM_BYTES = 1024
STREAM_MESSAGES = 4000


def text(size: int) -> bytes:
    """Valid UTF-8 that is mostly ASCII."""
    line = "The café on the corner opens at seven, and closes at six — 世界.\n".encode()
    return (line * (size // len(line))).ljust(size)


def check(condition: bool) -> None:
    if not condition:
        sys.exit("races.py: an entrant gave a wrong answer")


def race(
    experiment: str, size: int, messages: int, entrants: dict[str, Callable[[], None]]
) -> None:
    best = dict.fromkeys(entrants, sys.maxsize)
    for _ in range(ROUNDS):
        for name, entrant in entrants.items():
            start = time.perf_counter_ns()
            entrant()
            best[name] = min(best[name], time.perf_counter_ns() - start)
    for name, nanoseconds in best.items():
        print(sys.argv[1], experiment, size, name, nanoseconds // messages, sep="\t", flush=True)


def read_pages(data: Any) -> bytes:
    with memoryview(data) as view:
        return bytes(view[:: mmap.PAGESIZE])


def read_shared_pages(name: str) -> bytes:
    shared = SharedMemory(name)
    pages = read_pages(shared.buf)
    shared.close()
    return pages


def race_pool() -> None:
    """Each text exists already. The worker gets it anew for each call."""
    data = text(POOL_BYTES)
    expected, string = read_pages(data), bslice.String(data)
    shared = SharedMemory(create=True, size=POOL_BYTES)
    shared.buf[:] = data
    with FORK.Pool(1) as pool:
        entrants = {
            "bslice": lambda: check(pool.apply(read_pages, [string]) == expected),
            "pickle": lambda: check(pool.apply(read_pages, [data]) == expected),
            "shared_memory": lambda: check(pool.apply(read_shared_pages, [shared.name]) == expected),
        }
        race("python-pool", POOL_BYTES, 1, entrants)
    shared.close()
    shared.unlink()


def send_on_request(requests: Connection, send: Callable[[bytes], None]) -> None:
    data = text(STREAM_BYTES)
    while True:
        for _ in range(requests.recv()):
            send(data)


def stream(send: Callable[[bytes], None], receive: Callable[[], int]) -> Callable[[], None]:
    """Starts a sending process. receive() returns the runes of a round's valid messages."""
    theirs, requests = FORK.Pipe(duplex=False)
    FORK.Process(target=send_on_request, args=(theirs, send), daemon=True).start()
    runes = STREAM_MESSAGES * len(text(STREAM_BYTES).decode())

    def entrant() -> None:
        requests.send(STREAM_MESSAGES)
        check(receive() == runes)

    return entrant


def race_stream() -> None:
    tx, rx = bslice.channel()
    # One way, it is a pipe, which is quicker than the socket of a duplex one.
    reader, writer = FORK.Pipe(duplex=False)

    def from_channel() -> int:
        runes = 0
        for _ in range(STREAM_MESSAGES):
            message = rx.recv()
            if message.valid:
                runes += message.runes
        return runes

    def from_pipe() -> int:
        runes = 0
        for _ in range(STREAM_MESSAGES):
            runes += len(reader.recv_bytes().decode())
        return runes

    entrants = {
        "bslice": stream(tx.send, from_channel),
        "pipe": stream(writer.send_bytes, from_pipe),
    }
    race("python-stream", STREAM_BYTES, STREAM_MESSAGES, entrants)


if __name__ == "__main__":
    race_pool()
    race_stream()
