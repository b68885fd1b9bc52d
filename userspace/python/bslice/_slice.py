# SPDX-License-Identifier: MIT
"""Slice, which adds bytearray's methods to the extension's few, and its Recycler."""

from __future__ import annotations

import copyreg
import operator
import sys
from collections.abc import Callable, Iterable, Iterator, MutableSequence
from typing import TYPE_CHECKING, Any, SupportsIndex, cast

from ._core import RecyclerBase, SliceBase

if TYPE_CHECKING:
    from ._core import _Bytes

_END = sys.maxsize


def instance_state(obj: Any) -> object:
    """What a subclass has added, as pickle wants it. Python 3.10 has no __getstate__()."""
    if hasattr(obj, "__getstate__"):
        return obj.__getstate__()
    names = cast(Any, copyreg)._slotnames(type(obj))
    slots = {name: getattr(obj, name) for name in names if hasattr(obj, name)}
    attributes = getattr(obj, "__dict__", None) or None
    return (attributes, slots) if slots else attributes


def _on_copy(name: str) -> Callable[..., Any]:
    def method(self: Slice, /, *args: Any, **kwargs: Any) -> Any:
        args = tuple(arg[:] if isinstance(arg, SliceBase) else arg for arg in args)
        return getattr(self[:], name)(*args, **kwargs)

    method.__name__ = name
    method.__doc__ = f"As bytearray.{name}(), on a copy."
    return method


def _view(data: Any) -> memoryview:
    """The bytes of any buffer, or a copy if they cannot be seen as one row."""
    try:
        view = memoryview(data)
    except BufferError:
        return memoryview(bytes(data))
    with view:
        return view.cast("B") if view.c_contiguous and view.nbytes else memoryview(bytes(view))


def _as_buffer(data: Any) -> Any:
    """The object if it is a buffer, else the bytes of its integers."""
    try:
        memoryview(data).release()
    except BufferError:
        return bytes(data)
    except TypeError:
        if isinstance(data, str):
            raise TypeError("a Slice holds bytes: encode the str first") from None
        return bytes(iter(data))
    return data


def _as_index(value: Any) -> Any:
    """An int if the value is one. A numpy integer is a buffer too, but counts as an int."""
    try:
        return operator.index(value)
    except TypeError:
        return value


def _comparison(compare: Callable[[Any, Any], bool]) -> Callable[[Slice, Any], bool]:
    def method(self: Slice, other: Any) -> Any:
        try:
            theirs = _view(other)
        except TypeError:
            return NotImplemented
        with theirs, _view(self) as ours:
            if compare is operator.eq:
                return ours == theirs
            return compare(bytes(ours), bytes(theirs))

    return method


class Slice(SliceBase):
    """A bytearray in memory that other processes can share.

    It starts as a copy of source, or as that many zeroes. As with a bytearray,
    slice[a:b] is a copy; slice.window(a, b) shares the bytes. Each holder has its own
    length. A window with edges=False has no memoryview unless it covers whole pages,
    but can be read and assigned to.

    Methods such as split, count and startswith copy the whole slice first; find, index
    and "in" do not. Those that make new bytes give a bytearray. Unlike a bytearray, a
    Slice is filled by __new__ and not __init__, its iterators cannot be pickled,
    reversed() copies it, and C code cannot use PySequence_GetItem() on it.
    """

    __slots__ = ()
    __module__ = "bslice"

    def __new__(
        cls,
        source: SupportsIndex | str | _Bytes | Iterable[SupportsIndex] = 0,
        encoding: str | None = None,
        errors: str | None = None,
        *,
        capacity: int = 0,
    ) -> Slice:
        if encoding is not None or errors is not None:
            if not isinstance(source, str) or encoding is None:
                raise TypeError("an encoding goes with a str, and errors with an encoding")
            source = source.encode(encoding, errors or "strict")
        source = _as_index(source)
        return cls._make(source if isinstance(source, int) else _as_buffer(source), capacity)

    @classmethod
    def fromhex(cls, text: str, /) -> Slice:
        """As bytearray.fromhex()."""
        return cls(bytes.fromhex(text))

    maketrans = staticmethod(bytes.maketrans)

    def __repr__(self) -> str:
        if self.closed:
            return "<closed bslice.Slice>"
        if len(self) > 200:
            return f"<bslice.Slice of {len(self)} bytes>"
        return f"bslice.Slice({bytes(self)!r})"

    def __reduce__(self) -> tuple[type[Slice], tuple[bytes], object]:
        return type(self), (bytes(self),), instance_state(self)

    def __iter__(self) -> Iterator[int]:
        index = 0
        while index < len(self):
            yield self[index]
            index += 1

    def __reversed__(self) -> Iterator[int]:
        return reversed(self[:])

    def __contains__(self, part: int | _Bytes) -> bool:
        return self.find(_as_index(part)) >= 0

    def _unaliased(self, data: Any) -> Any:
        """Two mappings of one array overlap in a way that memmove() cannot see."""
        data = owner = _as_buffer(data)
        # A view of a numpy array of a view is the longest way to the owner.
        for link in "obj", "base", "base", "obj":
            owner = getattr(owner, link, owner)
        if isinstance(owner, SliceBase) and owner.array_id == self.array_id:
            return bytes(data)
        return data

    def __setitem__(self, key: SupportsIndex | slice, value: Any) -> None:
        if not isinstance(key, slice):
            self._store(key, value)
        elif key.step in (None, 1):
            self._assign(key.start, key.stop, self._unaliased(value))
        else:
            data = bytes(_as_buffer(value))
            if not data:
                del self[key]
                return
            with memoryview(cast(bytes, self)) as view:
                view[key] = data

    def __delitem__(self, key: SupportsIndex | slice) -> None:
        if not isinstance(key, slice):
            self.pop(key)
        elif key.step in (None, 1):
            self._assign(key.start, key.stop, b"")
        else:
            rest = self[:]
            del rest[key]
            self._assign(None, None, rest)

    __add__ = _on_copy("__add__")
    __mul__ = _on_copy("__mul__")
    __rmul__ = _on_copy("__rmul__")
    __mod__ = _on_copy("__mod__")
    __rmod__ = _on_copy("__rmod__")

    def __iadd__(self, data: _Bytes) -> Slice:
        self.extend(data)
        return self

    def __imul__(self, count: SupportsIndex) -> Slice:
        self._assign(None, None, self[:] * count)
        return self

    def extend(self, data: _Bytes | Iterable[int], /) -> None:
        """Add bytes at the end."""
        self._assign(_END, _END, self._unaliased(data))

    def insert(self, index: SupportsIndex, byte: SupportsIndex, /) -> None:
        """Add one byte before that index."""
        self._assign(index, index, bytes([byte]))

    def pop(self, index: SupportsIndex = -1, /) -> int:
        """Remove the byte at that index, and return it."""
        index = operator.index(index)
        byte = self[index]
        self._assign(index, index + 1 or None, b"")
        return byte

    def remove(self, byte: SupportsIndex, /) -> None:
        """Remove the first byte with that value."""
        self.pop(self.index(operator.index(byte)))

    def clear(self) -> None:
        """Set the length to 0, and keep the capacity."""
        self.resize(0)

    def reverse(self) -> None:
        """Reverse the bytes in place."""
        self._assign(None, None, self[::-1])

    def copy(self) -> Slice:
        """Return a Slice with memory of its own."""
        return type(self)(self)

    def find(self, part: int | _Bytes, start: int | None = None, end: int | None = None, /) -> int:
        """As bytearray.find()."""
        if isinstance(part, int):
            part = bytearray([part])
        lo, hi, _ = slice(start, end).indices(len(self))
        if lo > hi or (start or 0) > len(self):
            return -1
        with _view(self) as view:
            found = self._search(view[lo:hi], part)
        return found if found < 0 else lo + found

    def index(self, part: int | _Bytes, start: int | None = None, end: int | None = None, /) -> int:
        """As bytearray.index()."""
        found = self.find(part, start, end)
        if found < 0:
            raise ValueError("subsection not found")
        return found

    def decode(self, encoding: str = "utf-8", errors: str = "strict") -> str:
        """As bytearray.decode(). It works on a copy, which no writer can change."""
        return bytes(self).decode(encoding, errors)

    __eq__ = _comparison(operator.eq)  # type: ignore[assignment]
    __lt__ = _comparison(operator.lt)
    __le__ = _comparison(operator.le)
    __gt__ = _comparison(operator.gt)
    __ge__ = _comparison(operator.ge)

    capitalize = _on_copy("capitalize")
    center = _on_copy("center")
    count = _on_copy("count")
    endswith = _on_copy("endswith")
    expandtabs = _on_copy("expandtabs")
    hex = _on_copy("hex")
    isalnum = _on_copy("isalnum")
    isalpha = _on_copy("isalpha")
    isascii = _on_copy("isascii")
    isdigit = _on_copy("isdigit")
    islower = _on_copy("islower")
    isspace = _on_copy("isspace")
    istitle = _on_copy("istitle")
    isupper = _on_copy("isupper")
    join = _on_copy("join")
    ljust = _on_copy("ljust")
    lower = _on_copy("lower")
    lstrip = _on_copy("lstrip")
    partition = _on_copy("partition")
    removeprefix = _on_copy("removeprefix")
    removesuffix = _on_copy("removesuffix")
    replace = _on_copy("replace")
    rfind = _on_copy("rfind")
    rindex = _on_copy("rindex")
    rjust = _on_copy("rjust")
    rpartition = _on_copy("rpartition")
    rsplit = _on_copy("rsplit")
    rstrip = _on_copy("rstrip")
    split = _on_copy("split")
    splitlines = _on_copy("splitlines")
    startswith = _on_copy("startswith")
    strip = _on_copy("strip")
    swapcase = _on_copy("swapcase")
    title = _on_copy("title")
    translate = _on_copy("translate")
    upper = _on_copy("upper")
    zfill = _on_copy("zfill")


MutableSequence.register(Slice)


class Recycler(RecyclerBase):
    """Slices whose memory is used again, up to max_bytes in all.

    A Slice comes back once it is closed, and so is every String that was frozen
    from it, in every process. Idle slices hold at most a sixteenth of 'ulimit -n'.
    One that readers have let go of counts as idle from the next get() or trim().
    """

    __slots__ = ()
    __module__ = "bslice"

    def __new__(cls, max_bytes: int) -> Recycler:
        return cls._make(max_bytes)

    def get(self, capacity: int, timeout: float | None = 0) -> Slice:
        """Return an empty Slice with at least that capacity.

        If the recycler is at its bound, wait that many seconds for memory to come
        back, or for ever if timeout is None, and then raise TimeoutError.
        """
        return self._get(Slice, capacity, timeout)
