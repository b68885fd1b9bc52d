# SPDX-License-Identifier: MIT
"""Using an end of a channel from an event loop."""

from __future__ import annotations

import os
import select
import threading
from collections.abc import Awaitable, Callable
from time import monotonic
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakValueDictionary

from ._core import ListenerBase, ReceiverBase, SenderBase

if TYPE_CHECKING:
    from asyncio import Lock

_T = TypeVar("_T")

# How long tasks that never have to wait may keep the loop from its other work.
_TURN_SECONDS = 0.002


class _Thread(threading.local):
    def __init__(self) -> None:
        self.turn_ends = 0.0
        self.in_line: dict[int, int] = {}  # tasks, by id(end)


_thread = _Thread()
# By id(end) and loop, the line that its tasks wait in. It lasts while one has it.
_lines: WeakValueDictionary[tuple[int, object], Lock] = WeakValueDictionary()
# What wakes the first task of each line, and the id() of its end.
_wakers: dict[Callable[[], object], int] = {}
os.register_at_fork(after_in_child=_wakers.clear)


async def _until_ready(end: SenderBase | ReceiverBase | ListenerBase) -> None:
    """Return once the end polls ready, or is closed."""
    import asyncio

    loop = asyncio.get_running_loop()
    ready = asyncio.Event()

    def wake() -> None:
        if not loop.is_closed():
            loop.call_soon_threadsafe(ready.set)

    # The loop never sees the end itself: uvloop would set O_NONBLOCK on it, and
    # a duplicate would keep it open in a forked child.
    with select.epoll() as epoll:
        _wakers[wake] = id(end)
        try:
            epoll.register(end, select.EPOLLOUT if isinstance(end, SenderBase) else select.EPOLLIN)
            loop.add_reader(epoll.fileno(), ready.set)
            await ready.wait()
        finally:
            _wakers.pop(wake, None)
            loop.remove_reader(epoll.fileno())


def may_try_now(end: object) -> bool:
    """Whether a task can skip in_line(): nobody is before it, and the loop has just run."""
    return monotonic() < _thread.turn_ends and id(end) not in _thread.in_line


async def in_line(
    end: Any, attempt: Callable[[], _T], wait: Callable[[], Awaitable[None]] | None = None
) -> _T:
    """Repeat attempt() while it times out, after the tasks that came to the end before.

    Between tries it awaits wait(), or else polls the end.
    Nothing is awaited once it has succeeded, so cancelling loses nothing.
    """
    import asyncio  # It is slow to import, and whoever awaits has it already.

    counts, key = _thread.in_line, id(end)
    counts[key] = counts.get(key, 0) + 1
    try:
        async with _lines.setdefault((key, asyncio.get_running_loop()), asyncio.Lock()):
            if monotonic() >= _thread.turn_ends:
                await asyncio.sleep(0)
                _thread.turn_ends = monotonic() + _TURN_SECONDS
            while True:
                try:
                    return attempt()
                except TimeoutError:
                    pass
                await (wait() if wait else _until_ready(end))
                _thread.turn_ends = monotonic() + _TURN_SECONDS
    finally:
        counts[key] -= 1
        if not counts[key]:
            del counts[key]


def wake_waiters(end: object) -> None:
    for wake, waits_for in _wakers.copy().items():
        if waits_for == id(end):
            wake()
