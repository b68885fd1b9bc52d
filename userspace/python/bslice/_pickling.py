# SPDX-License-Identifier: MIT
"""Teaches multiprocessing, and so concurrent.futures, to pass objects by descriptor."""

from __future__ import annotations

import errno
import multiprocessing
import os
import resource
import sys
import threading
import weakref
from multiprocessing import context, reduction, util
from typing import Any

from . import _callers, _depot
from ._bytes import Bytes
from ._channel import Receiver, Sender
from ._core import String, Table
from ._slice import Slice, instance_state

_Shared = String | Bytes | Slice | Table | Sender | Receiver
_Reduced = tuple[Any, tuple[Any, ...], object]

# A String or Bytes is copied, if it would take one of the last eighth of the descriptors.
_SPARE_SHARE = 8
# Enough for a reader to collect one more object, if only to close it.
_SPARE_FEW = 8
# Past these counts, descriptors do not go through a fork server. Its remaining
# places are for what has no other way. Ends come first: a depot delays end of file.
_INHERITED_STRINGS = 128
_INHERITED_ENDS = 200

# Guards _the_depot and its contents. It is held across a fork.
_lock = threading.RLock()
_the_depot: _depot.Depot | None = None
# In a worker, the keys of the result that is being pickled.
_result_keys: list[bytes] = []


def _limit() -> int:
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]


def _is_scarce(fd: int) -> bool:
    """A new descriptor has the lowest free number, so it shows how many are left."""
    limit = _limit()
    return fd >= limit - max(limit // _SPARE_SHARE, 2 * _SPARE_FEW)


def _few_are_free() -> bool:
    try:
        fd = os.open("/", os.O_PATH)
    except OSError:
        return True
    os.close(fd)
    return _is_scarce(fd)


def _deliver_result(pickled: memoryview) -> None:
    """Keep a worker from its next task, which may kill it, until the result is safe."""
    with _lock:
        if _the_depot and _result_keys:
            sent = bytes(pickled)
            for key in _result_keys:
                if key not in sent:  # Its pickle failed.
                    _the_depot.drop(key)
            _the_depot.wait_until_collected(_result_keys)
            _result_keys.clear()


def share(obj: _Shared) -> int:
    return os.dup(obj.fileno()) if isinstance(obj, Receiver) else obj.share()


def _deposit(obj: _Shared, popen: Any, to: _callers.Destination) -> _depot.Ticket:
    global _the_depot

    with _lock:
        _the_depot = _the_depot or _depot.Depot(_lock)
        ticket = _the_depot.deposit(share(obj))
        key = ticket[1]
        try:
            if popen:
                _the_depot.expire(key, _callers.exit_check(popen))
            elif to.connection:
                weak = weakref.ref(to.connection)
                _the_depot.watch(
                    key, to.connection.fileno(), lambda: bool(getattr(weak(), "closed", True))
                )
        except OSError:
            _the_depot.drop(key)
            raise
        if to.results:
            _result_keys.append(key)
            _callers.after_each_result(to.results, _deliver_result)
    return ticket


def by_value(obj: _Shared, always: bool = False) -> _Reduced | None:
    """Reduce a String or Bytes to a copy, if it is short or descriptors are scarce."""
    if isinstance(obj, String):
        if copy := obj._copy_out(always) or (_few_are_free() and obj._copy_out(True)):
            return _copy_in, copy, None
    elif isinstance(obj, Bytes) and (always or not obj._has_handle() or _few_are_free()):
        return _private_bytes, (bytes(obj),), None
    return None


def reduce(obj: _Shared) -> _Reduced:
    if copy := by_value(obj):
        return copy
    state = instance_state(obj)

    # A process that is being started can inherit a descriptor that stays open.
    popen = context.get_spawning_popen()
    if popen and isinstance(obj, (String, Bytes, Sender, Receiver)):
        most = _INHERITED_STRINGS if isinstance(obj, (String, Bytes)) else _INHERITED_ENDS
        if _callers.inherited_count(popen) < most:
            return _inherit, (type(obj), reduction.DupFd(obj.fileno())), state

    to = _callers.destination(sys._getframe(1))
    return _collect, (type(obj), _deposit(obj, popen, to), to.task), state


def _copy_in(data: bytes, identity: int) -> String:
    return String._copy_in(data, identity)


def _private_bytes(data: bytes) -> Bytes:
    return Bytes._private(data)


def from_fd(cls: Any, fd: int) -> object:
    obj = cls.from_fd(fd)
    if cls is Bytes and _is_scarce(obj.fileno()):
        return _private_bytes(obj)
    if cls is String and _is_scarce(obj.fileno()) and (copy := obj._copy_out(True)):
        return _copy_in(*copy)
    return obj


def _rebuild(cls: Any, fd: int) -> object:
    try:
        return from_fd(cls, fd)
    finally:
        os.close(fd)


def _inherit(cls: type, inherited: Any) -> object:
    return _rebuild(cls, inherited.detach())


def _collect(cls: Any, ticket: _depot.Ticket, task: _callers.Task | None) -> object:
    try:
        fd = _depot.collect(ticket)
        # A Pool must stay able to collect, or its workers would wait for it.
        if task and fd >= _limit() - _SPARE_FEW:
            os.close(fd)
            raise OSError(errno.EMFILE, "no room for another descriptor: raise 'ulimit -n'")
        return _rebuild(cls, fd)
    except (OSError, MemoryError) as error:
        if task and _callers.fail_task(task, error):
            # The result is thrown away, but may be given its state first.
            return _Discarded()
        raise


class _Discarded:
    def __setstate__(self, state: object) -> None:
        pass


def _after_fork_in_child() -> None:
    global _the_depot

    if _the_depot:
        _the_depot.close_in_child()
    _the_depot = None
    _result_keys.clear()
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


def _register_subclasses(base: Any) -> None:
    """A pickler looks reducers up by exact type."""

    def on_subclass(cls: Any, /, **kwargs: Any) -> None:
        super(base, cls).__init_subclass__(**kwargs)
        if cls.__reduce__ is base.__reduce__ and cls.__reduce_ex__ is base.__reduce_ex__:
            reduction.register(cls, reduce)

    base.__init_subclass__ = classmethod(on_subclass)


def register() -> None:
    for cls in String, Bytes, Slice, Table, Sender, Receiver:
        reduction.register(cls, reduce)
    for base in Slice, Sender, Receiver:
        _register_subclasses(base)
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_after_fork_in_child
    )
    _hand_over_at_exit()
    util.register_after_fork(_hand_over, _hand_over_at_exit)
