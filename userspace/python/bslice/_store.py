# SPDX-License-Identifier: MIT
"""Puts a message's large parts where a descriptor can carry them.

That is a string, frozen from a slice that is used again once its readers let go, or
else a memfd. A Recycler would not do: it holds a descriptor for each string that a
reader keeps, and rounds sizes up to a power of two.
"""

from __future__ import annotations

import fcntl
import os
import termios
import time
from typing import Any, NamedTuple

from ._core import freeze_parts, make_memfd, make_slice, reclaim_slice

_PAGE = os.sysconf("SC_PAGE_SIZE")
# What one process keeps for reuse, whether it is idle or readers still hold it.
_MAX_SLICES = 16
_MAX_BYTES = min(256 << 20, os.sysconf("SC_PHYS_PAGES") * _PAGE // 8)
_STALE_SECONDS = 1.0


class Fd(int):
    """A descriptor that is closed with its last reference."""

    __slots__ = ()

    def __del__(self, close: Any = os.close) -> None:
        close(self)


class _Lent(NamedTuple):
    capacity: int
    sock: int  # through which it last went
    when: float


# The oldest first. A thread owns a slice once it has popped it, so there is no lock
# that a fork or a signal handler could find taken.
_lent: dict[Fd, _Lent] = {}
# The child would share each handle, and so each claim.
os.register_at_fork(after_in_child=_lent.clear)


def _reuse(size: int) -> tuple[Fd, int] | None:
    for fd, lent in _lent.copy().items():
        fits = size <= lent.capacity <= size + size // 4 + _PAGE
        if fits and _lent.pop(fd, None) is not None:
            if reclaim_slice(fd):
                return fd, lent.capacity
            _lent[fd] = lent
    return None


def _keep(fd: Fd, lent: _Lent) -> None:
    """At a bound the older slices stay, since they come back first, unless they are stale."""
    kept = _lent.copy()
    count, size = len(kept), sum([each.capacity for each in kept.values()], lent.capacity)
    for oldest, each in kept.items():
        if (count < _MAX_SLICES and size <= _MAX_BYTES) or lent.when < each.when + _STALE_SECONDS:
            break
        _lent.pop(oldest, None)
        count, size = count - 1, size - each.capacity
    if count < _MAX_SLICES and size <= _MAX_BYTES:
        _lent[fd] = lent


def _in_string(parts: list[Any], size: int, sock: int) -> Fd:
    capacity = size + -size % _PAGE
    fd, capacity = _reuse(size) or (Fd(make_slice(capacity)), capacity)
    string = Fd(freeze_parts(fd, parts, size))
    _keep(fd, _Lent(capacity, sock, time.monotonic()))
    return string


def _in_memfd(parts: list[Any]) -> Fd:
    fd = Fd(make_memfd())
    for view in map(memoryview, parts):
        while view:
            view = view[os.write(fd, view) :]
    return fd


def _wait_for_readers(sock: int) -> None:
    """What they have yet to read may hold the memory. A memfd could pass a cgroup's limit."""
    deadline = time.monotonic() + _STALE_SECONDS
    while any(fcntl.ioctl(sock, termios.TIOCOUTQ, bytes(4))) and time.monotonic() < deadline:
        time.sleep(0.002)


def stow(parts: list[Any], size: int, sock: int) -> Fd:
    """Copy the parts, which have that size in all, into a file that will not change."""
    try:
        return _in_string(parts, size, sock)
    except (OSError, MemoryError, BufferError) as error:
        # The idle slices may hold the memory or the descriptor that is lacking.
        _lent.clear()
        if isinstance(error, MemoryError):
            _wait_for_readers(sock)
    return _in_memfd(parts)


def forget(sock: int, lent: dict[Fd, _Lent] = _lent) -> None:
    """Give up the slices that last went through that socket."""
    for fd, each in lent.copy().items():
        if each.sock == sock:
            lent.pop(fd, None)
