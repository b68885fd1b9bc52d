# SPDX-License-Identifier: MIT
"""objects.py EXPERIMENT NAME SIZE MESSAGES

One entrant for ../guest/objects.c: the same program on bslice.multiprocessing or on
the standard package, or one rewritten for shared_memory.
"""

import importlib
import mmap
import multiprocessing
import sys
from collections.abc import Callable
from multiprocessing.shared_memory import SharedMemory
from typing import Any

from ways import serve

import bslice.multiprocessing

experiment, name = sys.argv[1:3]
size, messages = map(int, sys.argv[3:5])
mp: Any = (bslice.multiprocessing if name == "bslice" else multiprocessing).get_context("fork")

if experiment == "python-arrays":
    numpy: Any = importlib.import_module("numpy")
    # Each side's array is in its own ordinary memory, and is passed anew for each call.
    question = numpy.full(size // 8, 1.0)
    answer = numpy.full(size // 8, 2.0)
pages = -(-size // mmap.PAGESIZE)


def read_pages(array: Any) -> float:
    return float(array[:: mmap.PAGESIZE // 8].sum())


def work(task: dict[str, Any]) -> dict[str, Any]:
    return {"sum": read_pages(task["array"]), "array": answer}


def call(pool: Any) -> float:
    result = pool.apply(work, [{"step": 1, "array": question}])
    return float(result["sum"] + read_pages(result["array"]))


def to_shared(array: Any) -> str:
    shared = SharedMemory(create=True, size=array.nbytes)
    numpy.ndarray(array.shape, buffer=shared.buf)[:] = array
    shared.close()
    return shared.name


def read_shared(block: str) -> float:
    shared = SharedMemory(block)
    total = read_pages(numpy.ndarray(size // 8, buffer=shared.buf))
    shared.close()
    shared.unlink()
    return total


def work_shared(task: dict[str, Any]) -> dict[str, Any]:
    return {"sum": read_shared(task["array"]), "array": to_shared(answer)}


def call_shared(pool: Any) -> float:
    """A new block for each array, so that its receiver could keep it."""
    result = pool.apply(work_shared, [{"step": 1, "array": to_shared(question)}])
    return float(result["sum"] + read_shared(result["array"]))


# Two blocks that were mapped before the fork. The next call overwrites each.
reused: list[Any] = []


def work_reused(task: dict[str, Any]) -> dict[str, Any]:
    reused[1][:] = answer
    return {"sum": read_pages(reused[0])}


def call_reused(pool: Any) -> float:
    reused[0][:] = question
    return float(pool.apply(work_reused, [{"step": 1}])["sum"] + read_pages(reused[1]))


def arrays() -> None:
    way: Callable[[Any], float] = call
    if name.startswith("shared_memory"):
        way = call_reused if name.endswith("reused") else call_shared
        blocks = [SharedMemory(create=True, size=size) for _ in range(2)]
        for block in blocks:
            reused.append(numpy.ndarray(size // 8, buffer=block.buf))
            block.unlink()
    with mp.Pool(1) as pool:
        serve(lambda: sum(way(pool) for _ in range(messages)), 3 * pages * messages)


def queue(producers: int, item: Callable[[int], object], value: Callable[[Any], float]) -> None:
    items, each = mp.Queue(), messages // producers
    starts = [mp.Semaphore(0) for _ in range(producers)]

    def produce(start: Any) -> None:
        while start.acquire():
            for number in range(each):
                items.put(item(number))

    def run() -> float:
        for start in starts:
            start.release()
        return sum(value(items.get()) for _ in range(each * producers))

    for start in starts:
        mp.Process(target=produce, args=[start], daemon=True).start()
    serve(run, producers * sum(value(item(number)) for number in range(each)))


if experiment == "python-arrays":
    arrays()
elif experiment == "python-queue-bytes":
    data = b"x" * size
    queue(1, lambda number: data, len)
else:
    queue(
        4 if experiment == "python-queue-4" else 1,
        lambda number: {"id": number, "name": "sensor", "value": number / 2, "ok": True},
        lambda item: float(item["id"]),
    )
