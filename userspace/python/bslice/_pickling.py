# SPDX-License-Identifier: MIT
"""Teaches multiprocessing, and so concurrent.futures, to pass objects by descriptor."""

from __future__ import annotations

import multiprocessing
import os
import sys
import threading
import weakref
from multiprocessing import context, reduction, util
from typing import Any

from . import _depot
from ._channel import Receiver, Sender
from ._core import String, Table
from ._slice import Slice

# Guards _the_depot and its contents. It is held across a fork.
_lock = threading.RLock()
_the_depot: _depot.Depot | None = None


def _destination() -> Any:
    """The Connection that the pickle now being made is for, or None.

    A reducer is not told, so this looks at the caller of ForkingPickler.dumps():
    Connection.send(), SimpleQueue.put() or the thread of a Queue. Without it, what a
    dead reader did not collect would stay until this process exits.
    """
    frame = sys._getframe(2).f_back
    if frame is None or not frame.f_globals.get("__name__", "").startswith("multiprocessing."):
        return None
    names = frame.f_locals
    owner = getattr(names.get("send_bytes"), "__self__", names.get("self"))
    if isinstance(names, dict):
        # Before Python 3.13 it is a copy, which would keep the objects alive.
        names.clear()
    owner = getattr(owner, "_writer", owner)
    return owner if hasattr(owner, "send_bytes") else None


def _reduce(obj: String | Slice | Table | Sender | Receiver) -> tuple[Any, tuple[Any, ...]]:
    global _the_depot

    # A process that is being started can inherit a descriptor that stays open.
    if context.get_spawning_popen() and isinstance(obj, (String, Sender, Receiver)):
        return _inherit, (type(obj), reduction.DupFd(obj.fileno()))

    connection = _destination()
    with _lock:
        _the_depot = _the_depot or _depot.Depot(_lock)
        fd = os.dup(obj.fileno()) if isinstance(obj, Receiver) else obj.share()
        ticket = _the_depot.deposit(fd)
        if connection is not None and not connection.closed:
            weak = weakref.ref(connection)
            _the_depot.watch(
                ticket[1], connection.fileno(), lambda: bool(getattr(weak(), "closed", True))
            )
    return _collect, (type(obj), ticket)


def _rebuild(cls: Any, fd: int) -> object:
    try:
        return cls.from_fd(fd)
    finally:
        os.close(fd)


def _inherit(cls: type, inherited: Any) -> object:
    return _rebuild(cls, inherited.detach())


def _collect(cls: type, ticket: _depot.Ticket) -> object:
    return _rebuild(cls, _depot.collect(ticket))


def _after_fork_in_child() -> None:
    global _the_depot

    if _the_depot:
        _the_depot.close_in_child()
    _the_depot = None
    _lock.release()


def _hand_over() -> None:
    parent = multiprocessing.parent_process()
    with _lock:
        if _the_depot and parent and parent.pid:
            _the_depot.hand_over(parent.pid)


def _hand_over_at_exit(_: object = None) -> None:
    # After the threads of Queues are joined, which has priority -5. One of those may
    # make the first deposit while the process exits, too late to register this.
    util.Finalize(None, _hand_over, exitpriority=-100)


def register() -> None:
    for cls in String, Slice, Table, Sender, Receiver:
        reduction.register(cls, _reduce)
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_after_fork_in_child
    )
    _hand_over_at_exit()
    util.register_after_fork(_hand_over, _hand_over_at_exit)
