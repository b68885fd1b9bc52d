# SPDX-License-Identifier: MIT
"""The queues of bslice.multiprocessing.

No process ever holds a lock that another needs and that its death would not release.
A death can leave a count too high, so whoever waits on a count also mends it.
"""

from __future__ import annotations

import fcntl
import os
import threading
import time
from collections.abc import Callable
from functools import partial
from multiprocessing import context, queues, reduction, synchronize, util
from queue import Empty, Full
from types import GenericAlias, SimpleNamespace
from typing import TYPE_CHECKING, Any

from ._backlog import BACKLOG, PUTTING, TICK_SECONDS, WORKING, Backlog, Packed
from ._core import fetch, is_locked, make_memfd, post
from ._packets import Packet, pack, unpack
from ._pipe import Connection, pipe
from ._store import Fd

if TYPE_CHECKING:
    _Queue = queues.Queue[Any]
    _SimpleQueue = queues.SimpleQueue[Any]
else:
    _Queue = queues.Queue
    _SimpleQueue = queues.SimpleQueue

# For how long a queue must be full, yet have nothing to get, before it is mended.
_STALL_SECONDS = 1.0


def _deadline(block: bool, timeout: float | None) -> float:
    return time.monotonic() + (0 if not block else float("inf") if timeout is None else timeout)


class SimpleQueue(_SimpleQueue):
    """As multiprocessing.SimpleQueue. put() waits once about 500 objects are unread."""

    def __init__(self, *, ctx: Any = None) -> None:
        self.__setstate__(pipe(duplex=False))

    def __getstate__(self) -> Any:
        context.assert_spawning(self)
        return self._reader, self._writer

    def __setstate__(self, state: Any) -> None:
        self._reader, self._writer = state
        self._poll = self._reader.poll

    def get(self) -> Any:
        return self._reader.recv()

    def put(self, obj: Any) -> None:
        self._writer.send(obj)

    @property
    def _rlock(self) -> Any:
        """A standard Pool takes this when it ends, so that recv() after poll() cannot wait."""
        discard = partial(fetch, self._reader.fileno(), 0, Fd)
        return SimpleNamespace(acquire=partial(setattr, self._reader, "recv", discard))


class _Mark:
    """A shared lockf() on one byte, held while any thread of this process is inside."""

    def __init__(self, end: Connection, byte: int) -> None:
        self.lock = threading.RLock()
        self.count = 0
        self._end, self._byte = end, byte

    def __enter__(self) -> None:
        with self.lock:
            if not self.count and (fd := self._end._handle) is not None:
                fcntl.lockf(fd, fcntl.LOCK_SH, 1, self._byte)
            self.count += 1

    def __exit__(self, *args: object) -> None:
        with self.lock:
            self.count -= 1
            if not self.count and (fd := self._end._handle) is not None:
                fcntl.lockf(fd, fcntl.LOCK_UN, 1, self._byte)


def _free(room: Any) -> None:
    try:
        room.release()
    except ValueError:
        pass  # It was mended meanwhile.


def _drop(room: Any, report: Callable[[Exception, Any], None], error: Exception, obj: Any) -> None:
    _free(room)
    report(error, obj)


class Queue(_Queue):
    """As multiprocessing.Queue.

    put() pickles and sends at once while there is room. Only the rest waits for a
    thread, and is lost if the process is killed. qsize() counts what was lost too.
    """

    _on_queue_feeder_error: Callable[[Exception, Any], None]

    def __init__(self, maxsize: int = 0, *, ctx: Any) -> None:
        self._maxsize = maxsize if maxsize > 0 else getattr(synchronize, "SEM_VALUE_MAX")
        self._reader, self._writer = pipe(duplex=False)
        self._sem = ctx.BoundedSemaphore(self._maxsize)
        self._kept = ctx.Semaphore(0)
        # Its position is the count of gets, which every process can read and raise.
        self._gets = Fd(make_memfd()) if maxsize > 0 else None
        self._reset()
        util.register_after_fork(self, type(self)._reset)

    def __getstate__(self) -> Any:
        context.assert_spawning(self)
        gets = None if self._gets is None else reduction.DupFd(int(self._gets))
        return self._maxsize, self._reader, self._writer, self._sem, self._kept, gets

    def __setstate__(self, state: Any) -> None:
        self._maxsize, self._reader, self._writer, self._sem, self._kept, gets = state
        self._gets = None if gets is None else Fd(gets.detach())
        self._reset()
        util.register_after_fork(self, type(self)._reset)

    def _reset(self) -> None:
        self._closed = self._has_put = False
        self._stall = -1, 0.0  # the count of gets, and since when it has been stuck there
        self._putting = _Mark(self._writer, PUTTING)
        self._drop = partial(_drop, self._sem, self._on_queue_feeder_error)
        self._backlog = Backlog((self._reader, self._writer), self._kept, self._drop)

    def _closed_error(self) -> ValueError:
        return ValueError(f"Queue {self!r} is closed")

    def _anyone_at(self, byte: int) -> bool:
        return not self._writer.closed and is_locked(self._writer.fileno(), byte, 1)

    def _is_drained(self) -> bool:
        # In the order in which an item moves.
        return not (self._anyone_at(PUTTING) or self._anyone_at(BACKLOG) or self._reader.poll())

    def _mend_room(self) -> None:
        """Give back the room of processes that died in put() or get(). The queue is full.

        One that is stopped at the wrong instant is taken for dead, which lets one more
        item in.
        """
        if self._gets is None or self._reader.closed or not self._is_drained():
            self._stall = -1, 0.0
            return
        gets, now = os.lseek(self._gets, 0, os.SEEK_CUR), time.monotonic()
        if gets != self._stall[0]:
            self._stall = gets, now
        # Of all who wait, the one that raises the count mends.
        elif now > self._stall[1] + _STALL_SECONDS:
            if os.lseek(self._gets, 1, os.SEEK_CUR) == gets + 1:
                for _ in range(self._maxsize):
                    _free(self._sem)

    def _take_room(self, block: bool, timeout: float | None) -> None:
        if self._closed:
            raise self._closed_error()
        deadline = _deadline(block, timeout)
        while not self._sem.acquire(True, max(min(deadline - time.monotonic(), TICK_SECONDS), 0)):
            self._mend_room()
            if time.monotonic() >= deadline:
                if self._sem.acquire(False):
                    return
                raise Full

    def put(self, obj: Any, block: bool = True, timeout: float | None = None) -> None:
        if self._closed or not self._sem.acquire(False):
            self._take_room(block, timeout)
        if self._gets is None or not self._sem._semlock._is_zero():
            return self._send(obj)
        # While the queue is full, a slow pickle must not look like a death.
        with self._putting:
            self._send(obj)

    def _send(self, obj: Any) -> None:
        self._has_put = True
        backlog = self._backlog
        if not backlog.items and backlog.never_kept():
            try:
                fd = self._writer._handle or self._writer.fileno()
                packet = pack(obj, fd)
                if post(fd, packet, 0):
                    return
            except Exception as error:
                return self._drop(error, obj)
            obj = Packed(packet)
        backlog.add(obj)

    def get(self, block: bool = True, timeout: float | None = None) -> Any:
        if self._closed:
            raise self._closed_error()
        if timeout is not None or not block:
            timeout = max(timeout or 0, 0) if block else 0
        fd = self._reader._handle or self._reader.fileno()
        return self._accept(fetch(fd, timeout, Fd) or self._fetch_late())

    def _accept(self, packet: Packet) -> Any:
        if self._gets is not None:
            os.lseek(self._gets, 1, os.SEEK_CUR)
        _free(self._sem)
        return unpack(packet)

    def _grace(self) -> float:
        """The queue is not empty just because a reader has outrun a backlog's thread."""
        return TICK_SECONDS if self._anyone_at(BACKLOG) else 0

    def _fetch_late(self) -> Packet:
        packet: Packet | None = fetch(self._reader.fileno(), self._grace(), Fd)
        if packet is None:
            raise Empty
        return packet

    def empty(self) -> bool:
        return not (self._reader.poll() or self._reader.poll(self._grace()))

    def full(self) -> bool:
        if super().full():
            self._mend_room()
        return super().full()

    def close(self) -> None:
        self._closed = True
        # The standard Queue leaves that to its thread, which the first put() starts.
        if self._has_put:
            self._backlog.close()

    def join_thread(self) -> None:
        assert self._closed, f"Queue {self!r} not closed"
        self._backlog.join()

    def cancel_join_thread(self) -> None:
        self._backlog.cancel_join()

    __class_getitem__: Any = classmethod(GenericAlias)


def _leave_tasks(working: _Mark, left: Any) -> None:
    for _ in range(working.count):
        left.release()


class JoinableQueue(Queue, queues.JoinableQueue):  # type: ignore[type-arg]
    """As multiprocessing.JoinableQueue.

    join() does not wait for tasks that were lost with a process that was killed, or
    that could not be pickled. It does for those that a process left when it exited.
    """

    def __init__(self, maxsize: int = 0, *, ctx: Any) -> None:
        self._unfinished_tasks = ctx.Semaphore(0)
        self._left = ctx.Semaphore(0)  # the tasks of processes that have exited
        self._finished = ctx.Semaphore(0)  # wakes a join(), which wakes the next
        super().__init__(maxsize, ctx=ctx)

    def __getstate__(self) -> Any:
        return super().__getstate__(), self._unfinished_tasks, self._left, self._finished

    def __setstate__(self, state: Any) -> None:
        rest, self._unfinished_tasks, self._left, self._finished = state
        super().__setstate__(rest)

    def _reset(self) -> None:
        super()._reset()
        self._working = _Mark(self._writer, WORKING)
        self._at_exit: util.Finalize | None = None

    def put(self, obj: Any, block: bool = True, timeout: float | None = None) -> None:
        if self._closed or not self._sem.acquire(False):
            self._take_room(block, timeout)
        with self._putting:
            self._unfinished_tasks.release()
            self._send(obj)

    def get(self, block: bool = True, timeout: float | None = None) -> Any:
        if self._closed:
            raise self._closed_error()
        if not self._at_exit:
            self._at_exit = util.Finalize(self, _leave_tasks, (self._working, self._left), None, 0)
        deadline = _deadline(block, timeout)
        likely = self.qsize() > 0
        while likely or self._wait_for_task(deadline):
            # The mark comes before the task, and is not kept during a wait.
            self._working.__enter__()
            if packet := fetch(self._reader.fileno(), 0, Fd):
                return self._accept(packet)
            self._working.__exit__()
            likely = False
        raise Empty

    def _wait_for_task(self, deadline: float) -> bool:
        while (left := deadline - time.monotonic()) > 0:
            if self._reader.poll(min(left, 3600)):
                return True
        return not self.empty()

    def task_done(self) -> None:
        if not self._unfinished_tasks.acquire(False):
            raise ValueError("task_done() called too many times")
        with self._working.lock:
            if self._working.count:
                self._working.__exit__()
            else:
                self._left.acquire(False)
        if not self._unfinished_tasks.get_value():
            self._wake_a_join()

    def _wake_a_join(self) -> None:
        if not self._finished.get_value():
            self._finished.release()

    def _write_off_lost_tasks(self) -> None:
        """While this holds both marks alone, no task can be put or taken."""
        putting, working = self._putting, self._working
        with putting.lock, working.lock:
            if putting.count or working.count or self._writer.closed:
                return
            fd = self._writer.fileno()
            try:
                fcntl.lockf(fd, fcntl.LOCK_EX | fcntl.LOCK_NB, 2, PUTTING)  # and WORKING
            except (BlockingIOError, PermissionError):
                return
            try:
                if not (self._anyone_at(BACKLOG) or self._reader.poll() or self._left.get_value()):
                    while self._unfinished_tasks.acquire(False):
                        pass
            finally:
                fcntl.lockf(fd, fcntl.LOCK_UN, 2, PUTTING)

    def join(self) -> None:
        while self._unfinished_tasks.get_value():
            if not self._finished.acquire(True, TICK_SECONDS):
                self._write_off_lost_tasks()
        self._wake_a_join()
