# SPDX-License-Identifier: MIT
"""Text and bytes that processes share without a copy, and without trust.

A String is a snapshot that no process can change, with its UTF-8 facts. A Slice is
a bytearray in shared memory. A channel carries messages from many processes to
one. All of them pass through multiprocessing by descriptor, as does Bytes, which is
a snapshot of binary data.

bslice.multiprocessing and bslice.futures stand in for the standard modules, and pass
the large buffers of any object with one copy.

Passing these objects through multiprocessing

A subclass's attributes go along. A String or Bytes of up to 4 KiB travels in the
pickle. So does a longer one, if either process has used seven eighths of 'ulimit -n'.
The classes of bslice.multiprocessing send an object's first 16 descriptors with it,
and copy further strings. Otherwise, and with the standard classes, the sending process
holds the descriptor until the reader unpickles it:

- If the pipe loses its last reader, the descriptor is closed.
- If the sender is a child process and exits, a small process holds the descriptor for
  as long as it can be asked for.
- If the sender is killed, or is the main process and exits, unpickling raises
  ConnectionError. If it is stopped for 5 seconds, or keeps the GIL for 5 minutes,
  unpickling raises TimeoutError.
- A worker of a standard Pool or executor starts no other task until its result has
  arrived, or for 10 seconds. So a crash in that task loses nothing.
- If a Pool cannot get a task's argument or result, only that task raises the error.
- If the pickle is never sent or never unpickled, the descriptor stays until the
  sender exits.

Buffers and threads

The buffer of a String or Message is followed by a NUL and 64 more zeros, so cffi or an
extension can hand it to cJSON or simdjson with no copy.

The addresses of an array from numpy.ndarray(buffer=...) stay reserved until the object
is collected, and stay writable unless 'ulimit -d' or strict overcommit forbids it.

Calls on 64 KiB or more release the GIL, except for decoding to str and the methods
borrowed from bytearray. Signal handlers run during a wait or a flood.
"""

from . import _core, _pickling
from ._bytes import Bytes
from ._channel import Receiver, Sender, channel
from ._conn import Connection
from ._conn_names import Listener, connect, connect_async, listen, open_connection, start_server
from ._core import Message, String, Table
from ._slice import Recycler, Slice
from ._sockets import from_socket, to_socket

__all__ = [
    "Bytes",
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
