# SPDX-License-Identifier: MIT
"""Stands in for multiprocessing: import bslice.multiprocessing as mp.

Queue, SimpleQueue, JoinableQueue, Pipe and Pool are bslice's, here and in each context
from get_context(). Every other name is the standard one, and so is the start method.
Submodules import under this name too, with bslice's classes in pool, queues, connection
and context. Listener and Client still give the standard Connection.

Objects are pickled with protocol 5. A contiguous buffer of 16 KiB or more, such as an
array's, arrives aligned to 64 bytes, and read-only only if it was. Past 96 KiB in all,
buffers are copied once, into memory that the receiver maps privately with no descriptor.
One that lies in a String, Bytes or Message, and is aligned, is not copied at all.

Those of 1 MiB or more get memory of their own, up to 16 in an object. Other mapped
ones of the object share theirs, which lasts until all are dropped. A sender keeps up to
16 such pieces for reuse, of 256 MiB or an eighth of RAM in all, until it closes the
queue or end. Where the module is absent or refuses memory, it uses a memfd.
It gets at most 52 MiB or four objects ahead of its readers.

Passing a large object needs two free descriptors at each end, and one for each piece.
A sender waits while its user has more in flight than 'ulimit -n'; a queue has at most
about 120. The descriptor of a Connection is a SOCK_SEQPACKET socket, with its own format.
"""

from __future__ import annotations

import multiprocessing as _standard
from collections.abc import Callable, Iterable
from multiprocessing import context as _context
from typing import TYPE_CHECKING, Any

from . import _pipe, _queues
from ._submodules import Submodules

if TYPE_CHECKING:
    from . import _pool


class _Context(_context.BaseContext):
    def Pipe(self, duplex: bool = True) -> tuple[_pipe.Connection, _pipe.Connection]:
        """Return two connected ends. Without duplex, the first receives and the second sends."""
        return _pipe.pipe(duplex)

    def Queue(self, maxsize: int = 0) -> _queues.Queue:
        """Return a queue for any number of producers and consumers."""
        return _queues.Queue(maxsize, ctx=self.get_context())

    def JoinableQueue(self, maxsize: int = 0) -> _queues.JoinableQueue:
        """Return a Queue that has task_done() and join()."""
        return _queues.JoinableQueue(maxsize, ctx=self.get_context())

    def SimpleQueue(self) -> _queues.SimpleQueue:
        """Return a queue that has no thread and no timeouts."""
        return _queues.SimpleQueue()

    def Pool(
        self,
        processes: int | None = None,
        initializer: Callable[..., object] | None = None,
        initargs: Iterable[Any] = (),
        maxtasksperchild: int | None = None,
    ) -> _pool.Pool:
        """Return a pool of worker processes."""
        from ._pool import Pool

        return Pool(processes, initializer, initargs, maxtasksperchild, self.get_context())

    def get_context(self, method: str | None = None) -> Any:
        """Return the context for a start method."""
        if method is None:
            return self
        return _contexts[super().get_context(method).get_start_method()]


class _ForkContext(_Context, _context.ForkContext):
    pass


class _SpawnContext(_Context, _context.SpawnContext):
    pass


class _ForkServerContext(_Context, _context.ForkServerContext):
    pass


class _DefaultContext(_Context):
    def get_context(self, method: str | None = None) -> Any:
        """Return the context for a start method, or for the current one."""
        return _contexts[_standard.get_context(method).get_start_method()]


_contexts: dict[str | None, _Context] = {
    "fork": _ForkContext(),
    "spawn": _SpawnContext(),
    "forkserver": _ForkServerContext(),
}
_default = _DefaultContext()

Pipe = _default.Pipe
Queue = _default.Queue
JoinableQueue = _default.JoinableQueue
SimpleQueue = _default.SimpleQueue
Pool = _default.Pool
get_context = _default.get_context

__all__ = list(_standard.__all__)


def _own(submodule: str) -> dict[str, Any]:
    if submodule == "pool":
        from . import _pool

        return {"Pool": _pool.Pool}
    classes: dict[str, dict[str, Any]] = {
        "connection": {"Connection": _pipe.Connection, "Pipe": Pipe},
        "context": {
            "ForkContext": _ForkContext,
            "ForkServerContext": _ForkServerContext,
            "SpawnContext": _SpawnContext,
        },
        "queues": {
            "JoinableQueue": _queues.JoinableQueue,
            "Queue": _queues.Queue,
            "SimpleQueue": _queues.SimpleQueue,
        },
    }
    return classes.get(submodule, {})


__path__: list[str] = []  # Only a module that has this can have submodules.
_submodules = Submodules(__name__, _standard, _own)
_submodules.install()


def __getattr__(name: str) -> Any:
    return _submodules.attribute(name)


def __dir__() -> list[str]:
    return __all__
