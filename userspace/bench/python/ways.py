# SPDX-License-Identifier: MIT
"""ways.py EXPERIMENT NAME SIZE MESSAGES

One entrant for ../guest/bindings.c: the Python package, or a way of multiprocessing's.
"""

import mmap
import multiprocessing
import os
import sys
from collections.abc import Callable
from multiprocessing.shared_memory import SharedMemory
from typing import Any

import bslice

FORK = multiprocessing.get_context("fork")


def serve(run: Callable[[], object], expected: object) -> None:
    while os.read(0, 1):
        if run() != expected:
            sys.exit("ways.py: a wrong answer")
        os.write(1, b"\0")


def read_pages(data: Any) -> bytes:
    with memoryview(data) as view:
        return bytes(view[:: mmap.PAGESIZE])


def read_shared_pages(name: str) -> bytes:
    shared = SharedMemory(name)
    pages = read_pages(shared.buf)
    shared.close()
    return pages


def to_pool(name: str, data: bytes) -> None:
    """The text exists already. The worker gets it anew for each call."""

    def calls(function: Callable[[Any], bytes], argument: object) -> None:
        with FORK.Pool(1) as pool:
            serve(lambda: pool.apply(function, [argument]), read_pages(data))

    if name == "shared_memory":
        shared = SharedMemory(create=True, size=len(data))
        shared.buf[:] = data
        calls(read_shared_pages, shared.name)
        shared.unlink()
    else:
        calls(read_pages, bslice.String(data) if name == "bslice" else data)


def stream(name: str, data: bytes, messages: int) -> None:
    """Either way, the receiver ends with a str."""
    send: Callable[[bytes], None]
    receive: Callable[[], bslice.Message | bytes]
    if name == "bslice":
        tx, rx = bslice.channel()
        send, receive = tx.send, rx.recv
    else:
        # One way, it is a pipe, which is quicker than the socket of a duplex one.
        reader, writer = FORK.Pipe(duplex=False)
        send, receive = writer.send_bytes, reader.recv_bytes
    asked, requests = FORK.Pipe(duplex=False)

    def send_on_request() -> None:
        if name == "bslice":
            tx.open_lane()
        while True:
            for _ in range(asked.recv()):
                send(data)

    def run() -> int:
        requests.send(messages)
        return sum(len(receive().decode()) for _ in range(messages))

    FORK.Process(target=send_on_request, daemon=True).start()
    serve(run, messages * len(data.decode()))


if __name__ == "__main__":
    line = "The café on the corner opens at seven, and closes at six — 世界.\n".encode()
    size = int(sys.argv[3])
    text = (line * (size // len(line))).ljust(size)
    if sys.argv[1] == "python-pool":
        to_pool(sys.argv[2], text)
    else:
        stream(sys.argv[2], text, int(sys.argv[4]))
