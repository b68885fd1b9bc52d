# SPDX-License-Identifier: MIT
"""What a process has put in a Queue, and the socket has had no room for.

A pipe holds more short messages than a socket does, and programs rely on that: they
join their producers first, and read afterwards. So a producer that is exiting, and
that a pipe would not have held up, leaves its backlog to a small process: a keeper.
Whatever is put later waits for the keepers, so that a sentinel stays last.
"""

from __future__ import annotations

import fcntl
import marshal
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from multiprocessing import util
from typing import Any

from ._core import is_locked, post
from ._packets import Packet, pack
from ._pipe import Connection

TICK_SECONDS = 0.25

# Processes say what they are doing with lockf() on these bytes of the writing end,
# since the kernel drops such a lock at a death. Each keeper has a byte of its own.
BACKLOG, PUTTING, WORKING, _KEEPERS = range(4)

_PIPE_BYTES = 64 << 10
_KEEPER = "import sys; sys.path[:0] = sys.argv[1:]; import bslice._backlog as b; b.keep()"


class Packed:
    """An item that is a packet already. Others wait as they are, and hold no descriptor."""

    def __init__(self, packet: Packet) -> None:
        self.packet = packet


class Backlog:
    """A thread sends the items, and lasts only for as long as there are any."""

    def __init__(
        self, ends: tuple[Connection, Connection], kept: Any, drop: Callable[[Exception, Any], None]
    ) -> None:
        # An item stays here until it is sent, so that no later one overtakes it.
        self.items: deque[Any] = deque()
        self._ends = ends
        self._kept = kept  # a semaphore, which is zero until the queue has had a keeper
        self.never_kept: Callable[[], bool] = kept._semlock._is_zero
        self._drop = drop
        self._lock = threading.RLock()  # guards _thread, _closing and adding to items
        self._thread: threading.Thread | None = None
        self._at_exit: Any = None
        self._closing = self._awaited = self._cancelled = False

    def add(self, item: object) -> None:
        with self._lock:
            if not self._thread:
                self._start(self._ends[1].fileno())
            self.items.append(item)

    def _start(self, fd: int) -> None:
        thread = threading.Thread(target=self._feed, args=[fd], name="QueueFeederThread")
        thread.daemon = True
        thread.start()
        self._thread = thread
        self._at_exit = util.Finalize(None, self.join, exitpriority=-5)
        fcntl.lockf(fd, fcntl.LOCK_SH, 1, BACKLOG)

    def _feed(self, fd: int) -> None:
        items = self.items
        while True:
            with self._lock:
                if not items:
                    return self._finish(fd)
            try:
                self._send_all(fd)
            except BrokenPipeError:
                items.clear()  # Nobody is left to read them.
            except Exception as error:
                self._drop(error, items.popleft())

    def _send_all(self, fd: int) -> None:
        items = self.items
        while items:
            item = items[0]
            packet = item.packet if type(item) is Packed else pack(item, fd)
            if (self.never_kept() or _keepers_finish(fd)) and post(fd, packet, TICK_SECONDS):
                items.popleft()
                continue
            items[0] = Packed(packet)
            if self._awaited and (packets := self._pack_if_few(fd)):
                for _ in packets if self._hand_over(fd, packets) else ():
                    items.popleft()

    def _finish(self, fd: int) -> None:
        self._thread = None
        self._at_exit.cancel()
        if not self._ends[1].closed:
            fcntl.lockf(fd, fcntl.LOCK_UN, 1, BACKLOG)
        if self._closing:
            self.close()

    def close(self) -> None:
        """Close both ends, once the items are sent."""
        with self._lock:
            self._closing = True
            if not self._thread:
                for end in self._ends:
                    end.close()

    def join(self) -> None:
        thread = self._thread
        if thread and not self._cancelled:
            self._awaited = True
            thread.join()

    def cancel_join(self) -> None:
        self._cancelled = True

    def _pack_if_few(self, fd: int) -> list[Packet]:
        packets, room = [], _PIPE_BYTES
        for index, item in enumerate(self.items.copy()):
            if type(item) is not Packed:
                try:
                    item = self.items[index] = Packed(pack(item, fd))
                except Exception as error:
                    del self.items[index]
                    self._drop(error, item)
                    return []
            _, body, _, padding = item.packet
            # That allows for 256 descriptors, or 128 MiB behind them.
            room -= len(body) + padding // 16
            if room < 0:
                return []
            packets.append(item.packet)
        return packets

    def _hand_over(self, fd: int, packets: list[Packet]) -> bool:
        import subprocess

        state = [(kind, body, tuple(map(int, fds)), pad) for kind, body, fds, pad in packets]
        self._kept.release()
        try:
            keeper = subprocess.Popen(
                [sys.executable, "-ISc", _KEEPER, os.path.dirname(os.path.dirname(__file__))],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                pass_fds=[fd, *(each for packet in state for each in packet[2])],
            )
            keeper.returncode = 0  # Nobody here will wait for it.
            assert keeper.stdin and keeper.stdout
            with keeper.stdout as ready:
                with keeper.stdin as file:
                    file.write(marshal.dumps((fd, state)))
                self._awaited = bool(ready.read(1))
        except OSError:
            self._awaited = False  # Go on waiting for room.
        return self._awaited


def _keepers_finish(fd: int) -> bool:
    """Wait a tick for that."""
    for _ in range(25):
        if not is_locked(fd, _KEEPERS, 0):
            return True
        time.sleep(TICK_SECONDS / 25)
    return False


def keep() -> None:
    """Be a keeper. If no reader is left, BrokenPipeError ends that."""
    fd, packets = marshal.loads(sys.stdin.buffer.read())
    turn = time.monotonic_ns()
    fcntl.lockf(fd, fcntl.LOCK_SH, 1, BACKLOG)
    fcntl.lockf(fd, fcntl.LOCK_EX, 1, _KEEPERS + turn)
    os.write(1, b"\0")
    fcntl.lockf(fd, fcntl.LOCK_SH, turn, _KEEPERS)
    fcntl.lockf(fd, fcntl.LOCK_UN, turn, _KEEPERS)
    for packet in packets:
        post(fd, packet, None)
