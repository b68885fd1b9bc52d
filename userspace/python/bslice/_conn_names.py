# SPDX-License-Identifier: MIT
"""Where connections come from: listening and connecting by name."""

from __future__ import annotations

import errno
import os
import select
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from math import inf
from typing import TYPE_CHECKING

from ._asyncio import in_line, wake_waiters
from ._conn import MAX_LEN, Connection, Transport, check_timeout, keep_trying, options, pauses
from ._core import ListenerBase

if TYPE_CHECKING:
    from asyncio import AbstractServer, StreamReader, StreamWriter

    from _typeshed import FileDescriptorLike, StrOrBytesPath

# How soon a thread in accept() sees that another has closed the listener.
_STEP_SECONDS = 0.4


def _deadline(timeout: float | None) -> float:
    check_timeout(timeout)
    return inf if timeout is None else time.monotonic() + timeout


@contextmanager
def _naming(path: StrOrBytesPath) -> Iterator[bytes]:
    """Give the path as the library takes it, and name it in errors."""
    name = os.fsencode(path)
    try:
        # The socket module spells an abstract name with a NUL.
        yield b"@" + name[1:] if name.startswith(b"\0") else name
    except OSError as error:
        error.filename = os.fspath(path)
        raise


class Listener(ListenerBase):
    """What listen() returns. Threads and forked processes may share it."""

    __slots__ = ()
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
    ) -> Listener:
        """Take over a listening Unix stream socket, with options as for listen().

        The socket stays the caller's, and becomes non-blocking.
        """
        return cls._adopt(fd, *options(max_len, binary, transport))

    def accept(self, timeout: float | None = None) -> Connection:
        """Return the next Connection, or raise TimeoutError after that many seconds."""
        end = _deadline(timeout)
        while True:
            try:
                return self._accept(Connection)
            except TimeoutError:
                left = end - time.monotonic()
                if left <= 0:
                    raise
            # Unlike poll(), epoll does not keep a closed socket listening.
            with select.epoll() as epoll:
                try:
                    epoll.register(self, select.EPOLLIN)
                except OSError:
                    if not self.closed:
                        raise
                epoll.poll(min(left, _STEP_SECONDS), 1)

    async def accept_async(self) -> Connection:
        """As accept(), but wait in the event loop. If it is cancelled, nothing is lost."""
        return await in_line(self, lambda: self._accept(Connection))

    def close(self) -> None:
        """Stop listening, and remove the name if this process made it.

        Connections go on. Threads and tasks that wait to accept raise ValueError.
        """
        super().close()
        wake_waiters(self)

    async def __aenter__(self) -> Listener:
        return self.__enter__()

    async def __aexit__(self, *args: object) -> None:
        self.close()


def listen(
    path: StrOrBytesPath,
    *,
    max_len: int | None = MAX_LEN,
    binary: bool = False,
    transport: Transport = "auto",
) -> Listener:
    """Listen at a socket's path, or at an abstract name that starts with '@'.

    A socket that a dead listener left is replaced. The options are as for connect(),
    and hold for each connection. accept() never waits for a move.
    """
    with _naming(path) as name:
        return Listener._listen(name, *options(max_len, binary, transport))


@contextmanager
def _moving(conn: Connection) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # The program has to receive first, and learns of a refusal after that.
        if not isinstance(error, OSError) or error.errno != errno.ENOBUFS:
            conn.close()
            raise


def connect(
    path: StrOrBytesPath,
    *,
    timeout: float | None = None,
    max_len: int | None = MAX_LEN,
    binary: bool = False,
    transport: Transport = "auto",
) -> Connection:
    """Connect to a listener, waiting up to timeout seconds if its backlog is full.

    max_len is the longest message to receive, or None for any. With binary, a
    message is scanned only if its facts are asked for, and that needs the module.

    With transport="auto" or None, a connection moves to channels once it is busy, if
    both sides can use the module. With "socket" it never does. With "channel" it moves
    now, which waits for the peer to receive, and raises OSError if either side cannot.
    """
    end, seconds = _deadline(timeout), pauses()
    with _naming(path) as name:
        while True:
            try:
                conn = Connection._connect(name, *options(max_len, binary, transport))
                break
            except TimeoutError:
                if time.monotonic() >= end:
                    raise
            time.sleep(next(seconds))
    if transport == "channel":
        with _moving(conn):
            conn.move(None if timeout is None else max(end - time.monotonic(), 0))
    return conn


async def connect_async(
    path: StrOrBytesPath,
    *,
    max_len: int | None = MAX_LEN,
    binary: bool = False,
    transport: Transport = "auto",
) -> Connection:
    """As connect(), but wait in the event loop."""
    with _naming(path) as name:
        attempt = partial(Connection._connect, name, *options(max_len, binary, transport))
        conn = await keep_trying(attempt)
    if transport == "channel":
        with _moving(conn):
            await conn.move_async()
    return conn


async def open_connection(
    path: StrOrBytesPath | Connection, *, limit: int = 1 << 16
) -> tuple[StreamReader, StreamWriter]:
    """As asyncio.open_unix_connection(). It also takes over a Connection, for options.

    The bytes go as messages with tag 0, of at most 64 KiB. Once drain() has returned,
    closing or exiting loses none. close() gives up on a peer that takes nothing for
    30 seconds. get_extra_info() knows "peer" and "connection", and has no "socket".
    """
    from ._conn_streams import open_streams  # It imports asyncio, which is slow.

    conn = path if isinstance(path, Connection) else await connect_async(path, binary=True)
    return open_streams(conn, limit)


async def start_server(
    client_connected_cb: Callable[[StreamReader, StreamWriter], Awaitable[None] | None],
    path: StrOrBytesPath | Listener,
    *,
    limit: int = 1 << 16,
) -> AbstractServer:
    """As asyncio.start_unix_server(), with streams as from open_connection().

    It also takes over a Listener, for options or for a socket that exists already.
    """
    from ._conn_streams import Server

    if limit <= 0:
        raise ValueError("limit must be at least 1")
    listener = path if isinstance(path, Listener) else listen(path, binary=True)
    return Server(listener, client_connected_cb, limit)
