# SPDX-License-Identifier: MIT
"""Passing objects over a Unix socket, to programs in any language."""

from __future__ import annotations

import os
import socket
from typing import TypeVar

from ._bytes import Bytes
from ._channel import Sender
from ._core import String, Table, receive_fd, send_fd
from ._slice import Slice

_T = TypeVar("_T", String, Bytes, Slice, Table, Sender)
_PASSABLE = String, Bytes, Slice, Table, Sender


def _check_passable(cls: type) -> None:
    if not issubclass(cls, _PASSABLE):
        raise TypeError(
            f"a socket passes a String, Bytes, Slice, Table or Sender, not {cls.__name__}"
        )


def to_socket(
    sock: socket.socket, obj: String | Bytes | Slice | Table | Sender, *, readonly: bool = False
) -> None:
    """Send an object as bslice_buf_send() does: one zero byte and a descriptor.

    Unless readonly is set, the peer can write a Slice or add to a Table if you can.
    """
    _check_passable(type(obj))
    fd = obj.share() if isinstance(obj, Sender) else obj.share(readonly=readonly)
    try:
        send_fd(sock, b"", fd)
    finally:
        os.close(fd)


def from_socket(sock: socket.socket, cls: type[_T], *, max_len: int | None = None) -> _T:
    """Receive an object of that class from a process that may be hostile.

    Raises TypeError if it is of another, ValueError if it is longer than max_len
    or came with data, and EOFError if the peer has closed the socket.
    """
    _check_passable(cls)
    _, fd = receive_fd(sock, 0)
    try:
        if issubclass(cls, Sender):
            return cls.from_fd(fd)
        return cls.from_fd(fd, max_len=max_len)
    finally:
        os.close(fd)
