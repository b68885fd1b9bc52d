# SPDX-License-Identifier: MIT
"""The Pool of bslice.multiprocessing: the standard one, with other queues.

Each task has a label, and its result comes back with the same. The kernel stores the
label in memory that the worker shares with the Pool, in the very call that gives it
the task. So the Pool knows what a dead worker had, whenever it died.
"""

from __future__ import annotations

import itertools
import sys
from collections.abc import Callable
from multiprocessing import ProcessError, heap, pool
from typing import Any

from ._core import fetch, post
from ._packets import pack, unpack
from ._pipe import Connection
from ._queues import SimpleQueue
from ._store import Fd

# How soon a thread that waits for room sees that the Pool was terminated.
_TICK_SECONDS = 0.05
_LABEL_BYTES = 8


def _reraise(error: Exception) -> None:
    raise error


def _read(label: memoryview) -> int:
    return int.from_bytes(label, sys.byteorder)


class _WorkerQueues:
    """Both the inqueue and the outqueue of one worker."""

    def __init__(self, tasks: SimpleQueue, results: SimpleQueue) -> None:
        self._tasks, self._results = tasks._reader, results._writer
        # The worker closes these two.
        self._writer, self._reader = tasks._writer, results._reader
        self.label = heap.BufferWrapper(_LABEL_BYTES)
        self.label.create_memoryview()[:] = bytes(_LABEL_BYTES)
        self._view: Any = None

    def get(self) -> Any:
        if self._view is None:
            self._view = self.label.create_memoryview()
            # A page fault gives way to SIGKILL, so the kernel must not need one.
            self._view[0] = 0
        packet = fetch(self._tasks.fileno(), None, Fd, self._view)
        try:
            return unpack(packet)
        except Exception as error:
            return None, None, _reraise, (error,), {}

    def put(self, result: tuple[Any, Any, object]) -> None:
        fd = self._results.fileno()
        post(fd, pack(result[2], fd), None, _read(self._view))


class _Dispatcher:
    """The Pool's side. Its threads hold this, so it must not refer to the Pool."""

    def __init__(self, make_process: Callable[..., Any]) -> None:
        self._tasks, self._results = SimpleQueue(), SimpleQueue()
        self._reader: Connection = self._results._reader
        self._make_process = make_process
        self._labels = itertools.count(1)
        self._pending: dict[int, tuple[int, int]] = {}  # by label: the job and the index
        self._workers: dict[Any, heap.BufferWrapper] = {}  # by process: its label
        self._terminated = False

    def _post(self, writer: Connection, obj: object, label: int) -> None:
        fd = writer.fileno()
        packet = pack(obj, fd)
        while not post(fd, packet, _TICK_SECONDS, label) and not self._terminated:
            pass

    def put_task(self, task: Any) -> None:
        if task is None:
            return self._post(self._tasks._writer, None, 0)
        label = next(self._labels)
        self._pending[label] = task[:2]
        try:
            self._post(self._tasks._writer, task, label)
        except BaseException:
            del self._pending[label]
            raise

    def put(self, sentinel: None) -> None:
        """Wake the thread that gets results, as a put() on the standard outqueue does."""
        self._post(self._results._writer, sentinel, 0)

    def get_result(self) -> Any:
        """Return None for the sentinel."""
        view = memoryview(bytearray(_LABEL_BYTES))
        packet = fetch(self._reader.fileno(), None, Fd, view)
        label = _read(view)
        if not label:
            return None
        # A worker that died after it had answered gives a second result, for no job.
        job, index = self._pending.pop(label, (None, None))
        try:
            return job, index, unpack(packet)
        except Exception as error:
            return job, index, (False, error)

    def make_worker(self, ctx: Any, *args: Any, **kwargs: Any) -> Any:
        """The Pool calls this at first, and each time that it has reaped a worker."""
        for process, shared in list(self._workers.items()):
            if process.exitcode is not None:
                del self._workers[process]
                label = _read(shared.create_memoryview())
                if label in self._pending:
                    error = ProcessError(f"the worker died with exit code {process.exitcode}")
                    self._post(self._results._writer, (False, error), label)
        queues = _WorkerQueues(self._tasks, self._results)
        kwargs["args"] = queues, queues, *kwargs["args"][2:]
        process = self._make_process(ctx, *args, **kwargs)
        self._workers[process] = queues.label
        return process

    def terminate(self) -> None:
        self._terminated = True
        while fetch(self._tasks._reader.fileno(), 0, Fd):
            pass


class Pool(pool.Pool):
    """As multiprocessing.pool.Pool.

    A task whose worker dies raises ProcessError, and one whose arguments or result
    cannot be unpickled raises that error. The other tasks go on.
    """

    _change_notifier: Any
    _check_running: Callable[[], None]
    _processes: int

    def _setup_queues(self) -> None:
        dispatcher = _Dispatcher(getattr(self, "Process"))
        self._inqueue = self._outqueue = dispatcher
        self._quick_put, self._quick_get = dispatcher.put_task, dispatcher.get_result
        setattr(self, "Process", dispatcher.make_worker)

    def _map_async(
        self, func: Any, iterable: Any, mapper: Any, chunksize: int | None = None, *rest: Any
    ) -> Any:
        # The standard one divides by the live workers, of which a death may leave none.
        if chunksize is None:
            self._check_running()
            iterable = iterable if hasattr(iterable, "__len__") else list(iterable)
            chunksize = -(-len(iterable) // (4 * self._processes))
        return getattr(super(), "_map_async")(func, iterable, mapper, chunksize, *rest)

    def _get_sentinels(self) -> list[Any]:
        # With the results among them, the workers' thread spins until each is read.
        return [self._change_notifier._reader]

    @staticmethod
    def _help_stuff_finish(dispatcher: _Dispatcher, task_handler: object, size: int) -> None:
        dispatcher.terminate()
