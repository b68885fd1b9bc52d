# SPDX-License-Identifier: GPL-2.0-only
"""What the processes of bslice.multiprocessing's tests run. It imports little."""

import os
import pickle
import signal
import time
from pathlib import Path
from typing import Any

from workers import die


class Blob:
    """Has a buffer that protocol 5 takes out of band, as an array does."""

    def __init__(self, data: Any) -> None:
        self.data = data

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return Blob, (pickle.PickleBuffer(self.data),)

    def __eq__(self, other: Any) -> bool:
        return bytes(self.data) == bytes(other.data)


class DiesWhenPickled:
    def __reduce__(self) -> Any:
        die()


class FailsOnArrival:
    def __reduce__(self) -> Any:
        return int, ("not a number",)


def blob(byte: int, size: int = 128 << 10) -> Blob:
    return Blob(bytearray([byte % 256]) * size)


def same(obj: object) -> object:
    return obj


def put_all(queue: Any, items: list[object]) -> None:
    for item in items:
        queue.put(item)


def put_dying(queue: Any) -> None:
    queue.put(DiesWhenPickled())


def relay(source: Any, sink: Any) -> None:
    while (item := source.get()) is not None:
        sink.put(item)
        if hasattr(source, "task_done"):
            source.task_done()


def echo(end: Any) -> None:
    end.send(end.recv())


def kill_once_asleep(process: Any) -> None:
    stat = Path(f"/proc/{process.pid}/stat")
    asleep = 0
    while asleep < 3:
        asleep = asleep + 1 if stat.read_text().rpartition(") ")[2][0] == "S" else 0
        time.sleep(0.01)
    os.kill(process.pid, signal.SIGKILL)
    process.join()
