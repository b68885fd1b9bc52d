# SPDX-License-Identifier: MIT
"""Sharing a connection's one descriptor among all that wait for it in an event loop."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from select import POLLIN
from typing import TYPE_CHECKING

from ._core import ConnectionBase

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop


def running_loop() -> AbstractEventLoop | None:
    if "asyncio" not in sys.modules:
        return None
    import asyncio

    return asyncio._get_running_loop()


class Watch:
    """Calls back whenever a connection may be ready, and once more if it is closed.

    The loop has the descriptor only while there is a callback. Only stop() is for
    other threads than the loop's.
    """

    def __init__(self) -> None:
        self._loop: AbstractEventLoop | None = None
        self._pid = 0
        self._fd = -1
        self._events: dict[Callable[[], object], int] = {}

    def add(self, conn: ConnectionBase, callback: Callable[[], object], events: int) -> None:
        loop = running_loop()
        assert loop
        if self._loop is not loop:
            if self._is_in_use() and not conn.closed:
                raise RuntimeError("another event loop is waiting for this connection")
            conn.fileno()
            self._leave_loop()
            self._events.clear()
            # First, so that either stop() finds the loop or fileno() finds it closed.
            self._loop, self._pid = loop, os.getpid()
        self._events[callback] = events
        try:
            fd = conn.fileno(self._all_events())
            if self._fd < 0:
                loop.add_reader(fd, self._call_back)
                self._fd = fd
        except BaseException:
            self.remove(conn, callback)
            raise

    def remove(self, conn: ConnectionBase, callback: Callable[[], object]) -> None:
        if self._events.pop(callback, None) is None:
            return
        if self._pid == os.getpid():
            try:
                conn.fileno(self._all_events() or POLLIN)
            except (ValueError, OSError):
                pass  # It is closed, or never had a descriptor.
        if not self._events:
            self._leave_loop()

    def stop(self, then: Callable[[], object]) -> None:
        """Call then() once no loop has the descriptor, whose number it may free."""
        loop = self._loop

        def leave() -> None:
            self._leave_loop()
            if loop and self._pid == os.getpid() and not loop.is_closed():
                for callback in list(self._events):
                    loop.call_soon(callback)
            self._events.clear()
            then()

        if loop and self._is_in_use() and loop is not running_loop():
            try:
                loop.call_soon_threadsafe(leave)
                return
            except RuntimeError:
                pass  # The loop has just been closed.
        leave()

    def _is_in_use(self) -> bool:
        loop = self._loop
        return loop is not None and self._pid == os.getpid() and loop.is_running()

    def _all_events(self) -> int:
        wanted = 0
        for events in self._events.values():
            wanted |= events
        return wanted

    def _leave_loop(self) -> None:
        loop, fd, self._fd = self._loop, self._fd, -1
        # A forked child shares the loop's epoll set, and must leave that alone.
        if loop and fd >= 0 and self._pid == os.getpid() and not loop.is_closed():
            loop.remove_reader(fd)
        self._loop = None

    def _call_back(self) -> None:
        for callback in list(self._events):
            if callback in self._events:
                callback()
