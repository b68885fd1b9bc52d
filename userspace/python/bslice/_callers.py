# SPDX-License-Identifier: MIT
"""What the package knows of multiprocessing's insides.

A reducer is not told where its pickle is going, so this looks at its callers. If
they are not as expected it finds nothing, and objects still pass.
"""

from __future__ import annotations

import select
import sys
import weakref
from collections.abc import Callable
from types import FrameType
from typing import Any, NamedTuple

_POOL = "multiprocessing.pool"
_EXECUTOR = "concurrent.futures.process"

Task = tuple[int, int]  # a Pool's job, and the index in it


class Destination(NamedTuple):
    connection: Any = None
    results: Any = None  # the SimpleQueue, if a worker is returning a result through it
    task: Task | None = None  # if the pickle is a Pool's task or result


def _module(frame: FrameType | None) -> str:
    return str(frame.f_globals.get("__name__")) if frame else ""


def _locals(frame: FrameType, *wanted: str) -> list[Any]:
    names = frame.f_locals
    values = [names.get(name) for name in wanted]
    if isinstance(names, dict):
        # Before Python 3.13 it is a copy, which would keep the objects alive.
        names.clear()
    return values


def destination(dumps: FrameType) -> Destination:
    """Examine the caller of ForkingPickler.dumps().

    That is Connection.send(), SimpleQueue.put() or the thread of a Queue.
    """
    frame = dumps.f_back
    if frame is None or not _module(frame).startswith("multiprocessing."):
        return Destination()
    send_bytes, owner, message = _locals(frame, "send_bytes", "self", "obj")
    owner = getattr(send_bytes, "__self__", owner)
    connection = getattr(owner, "_writer", owner)
    if not hasattr(connection, "send_bytes") or connection.closed:
        return Destination()
    user = _module(frame.f_back)
    is_result = user in (_POOL, _EXECUTOR) and hasattr(owner, "_wlock")
    is_task = user == _POOL and isinstance(message, tuple)
    return Destination(connection, owner if is_result else None, message[:2] if is_task else None)


def after_each_result(results: Any, then: Callable[[memoryview], None]) -> None:
    """Make a worker call then() with each pickle that it has written to its queue.

    It has let go of the queue's lock by then. Dying with that would stop all workers.
    """
    lock, send_bytes = results._wlock, results._writer.send_bytes

    def send(pickled: memoryview) -> None:
        with lock:
            send_bytes(pickled)
        then(pickled)

    if lock is not None:
        results._wlock = None
        results._writer.send_bytes = send


def fail_task(task: Task, error: Exception) -> bool:
    """Make a Pool's task fail with an error from unpickling its arguments or result.

    A Pool takes such an error for the end of its pipe, and the task never ends.
    Returns whether unpickling must go on, because the Pool needs this thread.
    """
    frame: FrameType | None = sys._getframe()
    while frame and _module(frame) != _POOL:
        frame = frame.f_back
    if frame is None:
        return False
    job, index = task
    put, cache = _locals(frame, "put", "cache")
    if cache is None:
        if put:
            put((job, index, (False, error)))
        return False  # The worker exits, and the Pool starts another.
    result = cache.get(job)

    def set_failure(i: int, outcome: object) -> None:
        if i == index:
            del result._set
        type(result)._set(result, i, (False, error) if i == index else outcome)

    if result is not None:
        result._set = set_failure
    return True


def inherited_count(popen: Any) -> int:
    """How many descriptors are on their way through a fork server, which takes 251."""
    return len(popen._fds) if popen.method == "forkserver" else 0


def exit_check(popen: Any) -> Callable[[], bool]:
    """Return a function for any thread, that tells if the process has come and gone."""
    weak = weakref.ref(popen)

    def has_exited() -> bool:
        popen = weak()
        if popen is None or popen.returncode is not None:
            return True
        if not hasattr(popen, "pid") or getattr(popen, "sentinel", None) is None:
            return False
        sentinel = select.poll()
        sentinel.register(popen.sentinel, select.POLLIN)
        return bool(sentinel.poll(0))

    return has_exited
