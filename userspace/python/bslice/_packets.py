# SPDX-License-Identifier: MIT
"""Turns an object into a packet, which is one datagram with its descriptors, and back.

A small pickle is the body of a plain packet. Otherwise the body starts with a marshalled
list of places: the pickle's, and then one for each of its out-of-band buffers.
"""

from __future__ import annotations

import copyreg
import errno
import marshal
import pickle
from multiprocessing.reduction import ForkingPickler
from typing import Any

from . import _pickling
from ._core import Reducers, copy_block, find_string, map_block, map_string
from ._slice import instance_state
from ._store import Fd, stow

_PLAIN, _PLACES, _PLACES_ELSEWHERE = range(3)
# The kind, the body, the descriptors (None if there was no room) and the padding.
Packet = tuple[int, bytes, Any, int]
# A place is one of these, and what follows it here.
_HERE = 0  # an offset and a length, in what follows the list
_HANDLE = 1  # a descriptor's index
_FILE = 2  # that, and the file's length
_STRING = 3  # that, an offset and a length
_SHARED = 4  # an offset and a length, in the last descriptor's file
_Place = tuple[Any, ...]

# What a socket may hold, as the kernel counts it. Each packet costs about 768 more.
SOCKET_BYTES = 416 << 10

_ALIGNMENT = 64
# A shorter buffer stays in the pickle.
_OUT_OF_BAND = 16 << 10
# So much goes in the datagram itself, for which two copies cost less than a mapping.
_INLINE = 96 << 10
# What a datagram has left for the list of places.
_MAX_LIST = 16 << 10
# A buffer or pickle of this size has a file to itself, so that keeping it keeps no other.
_ALONE = 1 << 20
# Besides those of the pickle's file, and of the one that the other parts share.
_MAX_FDS = 16

# Padding makes a socket fill up with what its descriptors stand for. So a producer
# gets at most 52 MiB or four packets ahead, with at most 120 descriptors in flight.
_PADDING_PER_FD = 4 << 10
_BYTES_PER_PADDING = 128


class _Carrier(bytearray):
    """Takes a descriptor out of band. The unpickler is given that in its place."""

    fd: Fd


class _Packer:
    """Making a pickler costs more than a small pickle does, so these are used again."""

    def __init__(self) -> None:
        self.chunks: list[Any] = []
        # This is the pickler's file, which is given large bytes with no copy.
        self.write = self.chunks.append
        self.buffers: list[memoryview] = []
        self.handles = 0
        self.pickler: Any = pickle.Pickler(self, 5, buffer_callback=self.in_band)
        self.pickler.dispatch_table = Reducers(
            getattr(ForkingPickler, "_extra_reducers"),
            copyreg.dispatch_table,
            _pickling.reduce,
            self.reduce_handle,
        )

    def in_band(self, buffer: pickle.PickleBuffer) -> bool:
        view = buffer.raw()
        if view.nbytes < _OUT_OF_BAND and type(view.obj) is not _Carrier:
            return True
        self.buffers.append(view)
        return False

    def reduce_handle(self, obj: Any) -> Any:
        if self.handles == _MAX_FDS:
            return _pickling.by_value(obj, True) or _pickling.reduce(obj)
        if copy := _pickling.by_value(obj):
            return copy
        carrier = _Carrier()
        carrier.fd = Fd(_pickling.share(obj))
        self.handles += 1
        return _pickling.from_fd, (type(obj), pickle.PickleBuffer(carrier)), instance_state(obj)


_idle: list[_Packer] = []
_NO_MEMO: dict[int, Any] = {}


def pack(obj: object, sock: int) -> Packet:
    """The packet is for that socket."""
    try:
        packer = _idle.pop()
    except IndexError:
        packer = _Packer()
    chunks = packer.chunks
    try:
        packer.pickler.dump(obj)
        if len(chunks) == 1 and len(chunks[0]) <= _INLINE and not packer.buffers:
            return _PLAIN, chunks[0], (), 0
        return _place(chunks, packer.buffers, sock)
    finally:
        # clear_memo() would keep the largest size, and slow each later message.
        packer.pickler.memo = _NO_MEMO
        packer.handles = 0
        chunks.clear()
        packer.buffers.clear()
        _idle.append(packer)


def pack_bytes(data: memoryview, sock: int) -> Packet:
    return _place([data.cast("B") if data.c_contiguous and data else bytes(data)], [], sock)


class _Layout:
    """Chooses the place of each part of one packet."""

    def __init__(self, sock: int, spare_fds: int) -> None:
        self.sock = sock
        self.spare_fds = spare_fds
        self.fds: list[Fd] = []
        self.room = _INLINE
        self.here: list[Any] = []
        self.outside = 0  # the bytes that descriptors carry
        self.shared: list[Any] = []  # the parts of the last descriptor's file
        self.shared_size = 0

    def add_fd(self, fd: Fd) -> int:
        self.fds.append(fd)
        return len(self.fds) - 1

    def add_alone(self, parts: list[Any], size: int) -> _Place:
        self.outside += size
        return _FILE, self.add_fd(stow(parts, size, self.sock)), size

    def add(self, parts: list[Any], size: int) -> _Place:
        if size <= self.room:
            self.here += parts
            self.room -= size
            return _HERE, _INLINE - self.room - size, size
        self.outside += size
        gap = -self.shared_size % _ALIGNMENT
        offset = self.shared_size + gap
        self.shared += bytes(gap), *parts
        self.shared_size = offset + size
        return _SHARED, offset, size

    def add_buffer(self, view: memoryview) -> _Place:
        owner, size = view.obj, view.nbytes
        if isinstance(owner, _Carrier):
            return _HANDLE, self.add_fd(owner.fd)
        if self.spare_fds:
            if found := find_string(view):
                self.spare_fds -= 1
                return _STRING, self.add_fd(Fd(found[0])), found[1], size
            if size >= _ALONE:
                self.spare_fds -= 1
                return self.add_alone([view], size)
        return self.add([view], size)

    def packet(self, places: list[_Place]) -> Packet:
        kind, here_size = _PLACES, _INLINE - self.room
        body = marshal.dumps((places, here_size, self.shared_size))
        if len(body) > _MAX_LIST:
            kind, self.room = _PLACES_ELSEWHERE, 0
            places = [self.add([body], len(body))]
            body = marshal.dumps((places, here_size, self.shared_size))
        body = b"".join([body, *self.here])
        if self.shared:
            self.add_fd(stow(self.shared, self.shared_size, self.sock))
        padding = len(self.fds) * _PADDING_PER_FD + self.outside // _BYTES_PER_PADDING
        return kind, body, tuple(self.fds), max(padding - len(body), 0)


def _place(chunks: list[Any], buffers: list[memoryview], sock: int) -> Packet:
    size = sum(map(len, chunks))
    if size <= _INLINE and not buffers:
        return _PLAIN, b"".join(chunks), (), 0
    layout = _Layout(sock, _MAX_FDS - sum([type(view.obj) is _Carrier for view in buffers]))
    first = layout.add(chunks, size) if size < _ALONE else layout.add_alone(chunks, size)
    return layout.packet([first, *map(layout.add_buffer, buffers)])


def _find(place: _Place, fds: tuple[Fd, ...], here: memoryview, shared: memoryview) -> Any:
    where = place[0]
    if where in (_HERE, _SHARED):
        _, offset, size = place
        return (here if where == _HERE else shared)[offset : offset + size]
    fd = fds[place[1]]
    if where == _HANDLE:
        return fd
    return memoryview(map_block(fd, place[2]) if where == _FILE else map_string(fd, *place[2:]))


def _open(packet: Packet) -> tuple[memoryview, list[Any]]:
    """Return the pickle and its buffers."""
    kind, body, fds, _ = packet
    if fds is None:
        raise OSError(errno.EMFILE, "a message was lost for lack of descriptors: raise 'ulimit -n'")
    places, here_size, shared_size = marshal.loads(body)
    here = memoryview(body)[len(body) - here_size :]
    shared = memoryview(map_block(fds[-1], shared_size)) if shared_size else here
    if kind == _PLACES_ELSEWHERE:
        places = marshal.loads(_find(places[0], fds, here, shared))[0]
    data, buffers = _find(places[0], fds, here, shared), []
    for place in places[1:]:
        found = _find(place, fds, here, shared)
        buffers.append(memoryview(copy_block(found)) if place[0] == _HERE else found)
    return data, buffers


def unpack(packet: Packet) -> Any:
    if packet[0] == _PLAIN:
        return pickle.loads(packet[1])
    data, buffers = _open(packet)
    return pickle.loads(data, buffers=buffers)


def unpack_bytes(packet: Packet) -> Any:
    """Return the bytes that were sent, or a pickle that stands alone."""
    if packet[0] == _PLAIN:
        return packet[1]
    data, buffers = _open(packet)
    return ForkingPickler.dumps(pickle.loads(data, buffers=buffers), 5) if buffers else data
