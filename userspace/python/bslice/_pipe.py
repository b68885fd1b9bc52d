# SPDX-License-Identifier: MIT
"""The Pipe of bslice.multiprocessing, on which its queues are built."""

from __future__ import annotations

import io
import select
import socket
from multiprocessing import connection, reduction
from typing import Any

from ._core import fetch, post
from ._packets import SOCKET_BYTES, pack, pack_bytes, unpack, unpack_bytes
from ._store import Fd, forget


class Connection(connection.Connection):
    """An end of a Pipe. Any number of threads and processes may use it at once."""

    _check_closed: Any
    _check_readable: Any
    _check_writable: Any
    _handle: int

    def send(self, obj: Any) -> None:
        """Send a picklable object."""
        self._check_closed()
        self._check_writable()
        post(self._handle, pack(obj, self._handle), None)

    def recv(self) -> Any:
        """Receive an object."""
        self._check_closed()
        self._check_readable()
        return unpack(fetch(self._handle, None, Fd))

    def _send_bytes(self, buf: memoryview) -> None:
        post(self._handle, pack_bytes(buf, self._handle), None)

    def _recv_bytes(self, maxsize: int | None = None) -> io.BytesIO | None:
        data = unpack_bytes(fetch(self._handle, None, Fd))
        if maxsize is not None and len(data) > maxsize:
            return None
        file = io.BytesIO(bytes(data))
        file.seek(0, io.SEEK_END)
        return file

    def _poll(self, timeout: float | None) -> bool:
        ready = select.poll()
        ready.register(self._handle, select.POLLIN)
        return bool(ready.poll(None if timeout is None else max(timeout, 0) * 1000))

    # The default arguments outlast the module's names, when the interpreter exits.
    def _close(
        self, forget: Any = forget, close: Any = getattr(connection.Connection, "_close")
    ) -> None:
        forget(self._handle)
        close(self)


def pipe(duplex: bool = True) -> tuple[Connection, Connection]:
    ends = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    for end in ends:
        end.setblocking(True)
        # The kernel doubles it. This is the most that it has always allowed.
        end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SOCKET_BYTES // 2)
    return Connection(ends[0].detach(), True, duplex), Connection(ends[1].detach(), duplex, True)


def _rebuild(fd: Any, readable: bool, writable: bool) -> Connection:
    return Connection(fd.detach(), readable, writable)


def _reduce(end: Connection) -> tuple[Any, tuple[Any, ...]]:
    return _rebuild, (reduction.DupFd(end.fileno()), end.readable, end.writable)


reduction.register(Connection, _reduce)
