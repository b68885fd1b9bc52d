# SPDX-License-Identifier: MIT
"""Text and bytes that processes share without a copy, and without trust.

A String is a snapshot that no process can change, with its UTF-8 facts. A Slice is
a bytearray in shared memory. A channel carries messages from many processes to
one. All of them pass through multiprocessing by descriptor.
"""

from . import _core, _pickling
from ._channel import Receiver, Sender, channel
from ._conn import Connection
from ._conn_names import Listener, connect, connect_async, listen, open_connection, start_server
from ._core import Message, String, Table
from ._slice import Recycler, Slice
from ._sockets import from_socket, to_socket

__all__ = [
    "Connection",
    "Listener",
    "Message",
    "Receiver",
    "Recycler",
    "Sender",
    "Slice",
    "String",
    "Table",
    "channel",
    "connect",
    "connect_async",
    "from_socket",
    "listen",
    "open_connection",
    "start_server",
    "to_socket",
]
__version__ = _core.version

_pickling.register()
