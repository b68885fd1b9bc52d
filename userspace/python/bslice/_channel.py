# SPDX-License-Identifier: MIT
"""The two ends of a channel."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ._asyncio import in_line, may_try_now, wake_waiters
from ._core import Message, ReceiverBase, SenderBase

if TYPE_CHECKING:
    from ._core import _Bytes

# enum bslice_option
_MAX_HELD, _BYTE_STREAM, _SPIN, _NOTICES = 1, 2, 3, 4


class Sender(SenderBase):
    """A sending end of a channel. Any number of threads may use it at once.

    A String of 256 KiB or more, or a Message that holds one, is sent with no copy.
    A lane takes messages of up to 16 KiB.
    """

    __slots__ = ()
    __module__ = "bslice"

    async def send_async(self, data: str | _Bytes, tag: int = 0) -> None:
        """As send(), but wait in the event loop. If it is cancelled, nothing is sent."""
        if may_try_now(self):
            try:
                return self.send(data, tag, 0)
            except TimeoutError:
                pass
        await in_line(self, partial(self.send, data, tag, 0))

    def close(self) -> None:
        """Close this end. The messages that it sent are still delivered."""
        super().close()
        wake_waiters(self)


class Receiver(ReceiverBase):
    """The receiving end of a channel. Iteration ends when every Sender is closed.

    A small Message is copied out of the ring, and a large one holds a string, so neither
    takes room in the channel, and threads can finish with them in any order. One for
    which recv() had no memory or descriptor stays first, until discard().

    A process that unpickles or inherits a Receiver, or calls from_fd(), takes over from
    one that died. Messages that the dead one had not finished with are lost. To get them
    again, except those that came by reference, call from_fd(rx, again=True) before any
    other takeover. If two processes receive at once, no message comes twice, and one
    gets OSError with EBUSY.

    The async methods of either end yield to the loop every 2 ms, even if they need not
    wait. The tasks that wait at one end go in order, and share one descriptor.
    """

    __slots__ = ()
    __module__ = "bslice"

    def sender(self, badge: int = 0, *, send_only: bool = False) -> Sender:
        """Return another Sender, whose messages carry that badge.

        With send_only, a process that holds nothing else and cannot open the device
        can make only messages, and one lane.
        """
        return Sender._make(self, badge, send_only)

    async def recv_async(self) -> Message:
        """As recv(), but wait in the event loop. If it is cancelled, nothing is lost."""
        if may_try_now(self):
            try:
                return self.recv(0)
            except TimeoutError:
                pass
        return await in_line(self, partial(self.recv, 0))

    def __aiter__(self) -> Receiver:
        return self

    async def __anext__(self) -> Message:
        try:
            return await self.recv_async()
        except EOFError:
            raise StopAsyncIteration from None

    def close(self) -> None:
        """Close this end. Messages that were received stay as they are."""
        super().close()
        wake_waiters(self)


def channel(
    capacity: int = 1 << 20,
    *,
    max_len: int | None = None,
    valid_only: bool = False,
    binary: bool = False,
    notices: bool = False,
    max_held: int | None = None,
    byte_stream: bool = False,
    spin: float | None = None,
) -> tuple[Sender, Receiver]:
    """Make a channel with a ring of that many bytes, and return its ends.

    A send is refused if it is longer than max_len, or with valid_only if it is not
    UTF-8. With binary, a message is scanned only if its facts are asked for.
    With notices, a Message that is gone comes when a badge's last Sender closes.

    Senders wait while messages that go by reference would hold more than max_held
    bytes, though one always fits. Two options are for another program that is given
    the receiver: with byte_stream it can read that as a pipe, and one in C spins for
    at most spin seconds before it sleeps.
    """
    if valid_only and binary:
        raise ValueError("a channel cannot be both valid_only and binary")
    if max_len == 0:
        raise ValueError("max_len must be None or at least 1")
    if max_held is not None and max_held < 1:
        raise ValueError("max_held must be None or at least 1")
    if spin is not None and not 0 <= spin <= 0.001:
        raise ValueError("spin must be None, or from 0 to 0.001 seconds")
    receiver = Receiver._make(capacity, max_len, valid_only, binary)
    # A default needs no call, so that an older module will do.
    if max_held is not None:
        receiver._set(_MAX_HELD, max_held)
    if notices:
        receiver._set(_NOTICES, 1)
    if byte_stream:
        receiver._set(_BYTE_STREAM, 1)
    if spin is not None:
        receiver._set(_SPIN, round(spin * 1e9))
    return receiver.sender(), receiver
