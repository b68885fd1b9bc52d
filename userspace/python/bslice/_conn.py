# SPDX-License-Identifier: MIT
"""Connections, which start on a Unix socket and move to channels where they can."""

from __future__ import annotations

import os
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from multiprocessing.util import Finalize
from select import POLLIN, POLLOUT
from time import monotonic
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar
from weakref import WeakSet

from ._asyncio import in_line, may_try_now
from ._conn_watch import Watch, running_loop
from ._core import ConnectionBase, Message

if TYPE_CHECKING:
    from _typeshed import FileDescriptorLike

    from ._core import _Bytes

_T = TypeVar("_T")
Transport = Literal["auto", "socket", "channel"] | None

MAX_LEN = 64 << 20
# How long closing waits for a peer to take the end of the last message.
LINGER_SECONDS = 30.0

_CHANNEL_BYTES = 1 << 1  # BSLICE_CHANNEL_BYTES
# BSLICE_CONN_SOCKET_ONLY and BSLICE_CONN_NEED_MODULE
_TRANSPORT_FLAGS = {None: 0, "auto": 0, "socket": 1 << 26, "channel": 1 << 27}


def options(max_len: int | None, binary: bool, transport: Transport) -> tuple[int | None, int]:
    """Return the library's max_len and flags."""
    if max_len == 0:
        raise ValueError("max_len must be None or at least 1")
    if transport not in _TRANSPORT_FLAGS:
        raise ValueError("transport must be 'auto', 'socket' or 'channel'")
    return max_len, _TRANSPORT_FLAGS[transport] | (_CHANNEL_BYTES if binary else 0)


def check_timeout(timeout: float | None) -> None:
    if timeout is not None and not timeout >= 0:
        raise ValueError("a timeout must be None or at least 0")


def pauses() -> Iterator[float]:
    """The seconds between tries, where there is no descriptor to wait for."""
    pause = 0.0005
    while True:
        yield (pause := min(2 * pause, 0.05))


async def keep_trying(attempt: Callable[[], _T]) -> _T:
    import asyncio

    seconds = pauses()
    while True:
        with suppress(TimeoutError):
            return attempt()
        await asyncio.sleep(next(seconds))


class Peer(NamedTuple):
    """The pid is 0 for a process outside this PID namespace."""

    pid: int
    uid: int
    gid: int


class Connection(ConnectionBase):
    """Messages both ways between two processes, from connect() or Listener.accept().

    Iteration ends after the peer's last message. Threads may share a connection, and
    so may the tasks of one event loop. After a fork only one process may use it, and
    the other should close it.
    """

    __module__ = "bslice"

    @classmethod
    def from_fd(
        cls,
        fd: FileDescriptorLike,
        /,
        *,
        max_len: int | None = MAX_LEN,
        binary: bool = False,
        transport: Transport = "auto",
    ) -> Connection:
        """Take over a connected Unix stream socket, with options as for connect().

        The socket stays the caller's. Close it, or the peer may see no end of file.
        """
        return cls._adopt(fd, *options(max_len, binary, transport))

    @property
    def peer(self) -> Peer:
        """The peer's pid, uid and gid, as the kernel saw them when it connected."""
        return Peer(*self._peer())

    async def send_async(self, data: str | _Bytes, tag: int = 0) -> None:
        """As send(), but wait in the event loop. If it is cancelled, nothing is sent.

        The loop passes on the end of a message that the socket does not take at once.
        """
        if may_try_now(self._senders):
            with suppress(TimeoutError):
                return self.send(data, tag, 0)
        attempt = partial(self.send, data.encode() if isinstance(data, str) else data, tag, 0)
        await in_line(self._senders, attempt, partial(self._until, POLLOUT))

    async def recv_async(self) -> Message:
        """As recv(), but wait in the event loop. If it is cancelled, nothing is lost."""
        if may_try_now(self):
            try:
                return self.recv(0)
            except TimeoutError:
                pass
        return await in_line(self, partial(self.recv, 0), partial(self._until, POLLIN))

    async def move_async(self) -> None:
        """As move(), but wait in the event loop."""
        # The descriptor would be readable all the while, if a message were waiting.
        await keep_trying(partial(self.move, 0))

    def __aiter__(self) -> Connection:
        return self

    async def __anext__(self) -> Message:
        try:
            return await self.recv_async()
        except EOFError:
            raise StopAsyncIteration from None

    def close(self, timeout: float | None = LINGER_SECONDS) -> None:
        """Close the connection. Threads and tasks that wait in it raise ValueError.

        A thread may take 0.4 seconds to notice, and the peer sees the end after that.
        What was sent is still delivered, and what was received stays as it is.

        It waits only if send_async() or a send with a timeout has left the end of a
        message, and raises TimeoutError if the peer does not take that in time. In an
        event loop a thread does that waiting, and gives a RuntimeWarning instead. So
        it is when the connection is collected, or an exception leaves its with block,
        except that KeyboardInterrupt gives up at once.
        """
        check_timeout(timeout)
        self._close(timeout, in_thread=running_loop() is not None)

    def __exit__(self, *args: object) -> None:
        if args[0] is None:
            self.close()
        elif isinstance(args[1], KeyboardInterrupt):
            self._abort()
        else:
            self._close(LINGER_SECONDS, in_thread=True)

    async def __aenter__(self) -> Connection:
        return self.__enter__()

    async def __aexit__(self, *args: object) -> None:
        import asyncio

        try:
            if args[0] is None and self._owes and not self.closed:
                await asyncio.wait_for(self._until_flushed(), LINGER_SECONDS)
        except asyncio.TimeoutError:
            self.close(0)
        finally:
            self.__exit__(*args)

    def __del__(self) -> None:
        if self._owes:
            self._close(LINGER_SECONDS, in_thread=True)

    @cached_property
    def _senders(self) -> object:
        """What names the line of sending tasks. The connection names the receivers'."""
        return object()

    @property
    def _watch(self) -> Watch:
        watch: Watch = vars(self).get("watch") or vars(self).setdefault("watch", Watch())
        return watch

    async def _until(self, events: int) -> None:
        import asyncio

        ready = asyncio.Event()
        self._watch.add(self, ready.set, events)
        try:
            await ready.wait()
        finally:
            self._watch.remove(self, ready.set)

    def _try_flush(self) -> bool:
        """Whether there is no more to do. The next send or receive reports an error."""
        try:
            self.flush(0)
        except (OSError, ValueError) as error:
            return not isinstance(error, TimeoutError)
        return True

    async def _until_flushed(self) -> None:
        while not self._try_flush():
            await self._until(POLLOUT)

    def _left_over(self) -> None:
        """send() and shutdown() call this when the socket has not taken everything."""
        _flush_at_exit(self)
        if running_loop():
            # The send has succeeded, whatever stops this loop from helping.
            with suppress(OSError, RuntimeError, ValueError):
                self._watch.add(self, self._flush_in_loop, POLLOUT)

    def _flush_in_loop(self) -> None:
        if self._try_flush():
            self._watch.remove(self, self._flush_in_loop)

    def _free(self) -> None:
        ConnectionBase.close(self)

    def _abort(self) -> None:
        self._begin_closing()
        self._watch.stop(self._free)

    def _close(self, timeout: float | None, in_thread: bool) -> None:
        if not self._begin_closing():
            if timeout == 0:
                self._abort()
            return
        if not self._owes:
            self._abort()
            return
        # The loop lets go now, and the later of that and the lingering frees.
        steps: list[Callable[[], None]] = [self._free, lambda: None]
        self._watch.stop(lambda: steps.pop()())

        def linger() -> None:
            try:
                self._linger(timeout)
            except TimeoutError:
                raise TimeoutError("the peer did not take the end of the last message") from None
            except (OSError, ValueError):
                pass  # The peer has gone, or close(0) has given up.
            finally:
                steps.pop()()

        def linger_and_warn() -> None:
            try:
                linger()
            except TimeoutError as error:
                warnings.warn(str(error), RuntimeWarning)

        # The exit waits for threads only until the main one counts as dead.
        if in_thread and timeout != 0 and threading.main_thread().is_alive():
            with suppress(RuntimeError):  # No thread can start.
                threading.Thread(target=linger_and_warn, name="bslice close", daemon=False).start()
                return
        linger()


# By process, the connections that have ever had something left over.
_unflushed: dict[int, WeakSet[Connection]] = {}


def _flush_at_exit(conn: Connection) -> None:
    pid = os.getpid()
    if pid not in _unflushed:
        # Unlike atexit's functions, this runs in a child of multiprocessing too.
        Finalize(None, _flush_all, (_unflushed.setdefault(pid, WeakSet()),), exitpriority=1)
    _unflushed[pid].add(conn)


def _flush_all(connections: WeakSet[Connection]) -> None:
    """They take turns, so that a stalled peer does not use up the others' time."""
    end = monotonic() + LINGER_SECONDS
    left = [conn for conn in connections if conn._owes and not conn.closed]
    try:
        while left and monotonic() < end:
            conn = left.pop(0)
            try:
                conn.flush(0.01)
            except TimeoutError:
                left.append(conn)
            except (OSError, ValueError):
                pass
            except BaseException:
                left.append(conn)
                raise
    finally:
        for conn in left:
            conn._abort()
    if left:
        warnings.warn("a peer did not take the end of the last message", RuntimeWarning)
