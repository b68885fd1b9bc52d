# SPDX-License-Identifier: MIT
"""Binary data that no process can change."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, SupportsIndex, final, overload

from ._core import BytesBase, SliceBase, String

if TYPE_CHECKING:
    from ._core import _Bytes

# A copy of this much costs less than a handle and its mapping do.
_SHORT = 4096


def _view(data: Any) -> memoryview:
    return memoryview(data)


@final
class Bytes(BytesBase):
    """A snapshot of any bytes, which no process can change and which is never scanned.

    It is measured, indexed, compared for equality and hashed as bytes are. For their
    other methods, use bytes(data). A String or a large Message gives its memory with
    no copy, so Bytes(slice.freeze()) copies nothing, and neither does data[a:b]. A
    channel scans what it carries, unless it is binary.

    One of up to 4 KiB is a private copy, and holds no descriptor until fileno() or
    share() needs one. So is any, where the module is absent or refuses the memory.
    """

    __slots__ = ()
    __module__ = "bslice"

    def __new__(cls, data: _Bytes = b"", /) -> Bytes:
        if isinstance(data, (String, SliceBase, Bytes)):
            size = data.nbytes if isinstance(data, String) else len(data)
        else:
            size = _view(data).nbytes
        if size > _SHORT:
            try:
                return cls._make(data)
            except (OSError, MemoryError):
                pass
        # A window without its edges cannot be mapped.
        return cls._private(bytes(data) if isinstance(data, SliceBase) else data)

    @overload
    def __getitem__(self, key: SupportsIndex) -> int: ...

    @overload
    def __getitem__(self, key: slice) -> Bytes: ...

    def __getitem__(self, key: SupportsIndex | slice) -> int | Bytes:
        if not isinstance(key, slice):
            return _view(self)[operator.index(key)]
        start, stop, step = key.indices(len(self))
        if step == 1 and stop - start > _SHORT and self._has_handle():
            return self._make(self, start, stop)
        return Bytes(_view(self)[key])

    def __iter__(self) -> Iterator[int]:
        return iter(_view(self))

    def __contains__(self, part: SupportsIndex | _Bytes) -> bool:
        needle: Any = bytes([part]) if isinstance(part, int) else part
        return SliceBase._search(self, _view(needle)) >= 0

    def __eq__(self, other: object) -> bool:
        # A String is text, and hashes as its str does.
        if isinstance(other, String):
            return NotImplemented
        try:
            theirs = _view(other)
        except TypeError:
            return NotImplemented
        if len(self) != theirs.nbytes:
            return False
        return SliceBase._search(self, theirs if theirs.c_contiguous else bytes(theirs)) == 0

    def __hash__(self) -> int:
        return hash(bytes(self))

    def __repr__(self) -> str:
        if self.closed:
            return "<closed bslice.Bytes>"
        if len(self) > 200:
            return f"<bslice.Bytes of {len(self)} bytes>"
        return f"bslice.Bytes({bytes(self)!r})"

    def __reduce__(self) -> tuple[type[Bytes], tuple[bytes]]:
        return Bytes, (bytes(self),)
