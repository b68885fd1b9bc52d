# SPDX-License-Identifier: MIT
"""A connection as a stream of bytes: the transport and server under asyncio's streams."""

from __future__ import annotations

import asyncio
import os
import socket
import sys
from collections.abc import Awaitable, Callable
from select import POLLIN, POLLOUT
from typing import TYPE_CHECKING, Any

from ._conn import LINGER_SECONDS, Connection

if TYPE_CHECKING:
    from ._conn_names import Listener

# The longest message that a writer makes. Several fit in a connection's ring.
_CHUNK = 64 << 10
# How many messages one direction may pass before the loop does its other work.
_TURN = 64
_ACCEPT_PAUSE_SECONDS = 1.0


class StreamTransport(asyncio.Transport):
    def __init__(
        self,
        conn: Connection,
        protocol: asyncio.Protocol,
        when_lost: Callable[[StreamTransport], object] | None = None,
    ) -> None:
        super().__init__({"connection": conn, "peer": conn.peer})
        self._loop = asyncio.get_running_loop()
        self._conn = conn
        self._protocol: Any = protocol
        self._when_lost = when_lost
        self._buffer = bytearray()
        self._chunk = _CHUNK
        # drain() waits for an empty buffer, since nothing sends it once the loop ends.
        self._low = self._high = 0
        self._sends = 0  # since the writer last had to let the loop run
        self._writing_paused = self._reading_paused = False
        self._eof_received = self._eof_wanted = False
        self._closing = self._lost = False
        self._give_up: asyncio.TimerHandle | None = None
        protocol.connection_made(self)
        self._watch_input()

    def get_protocol(self) -> asyncio.BaseProtocol:
        protocol: asyncio.BaseProtocol = self._protocol
        return protocol

    def set_protocol(self, protocol: asyncio.BaseProtocol) -> None:
        self._protocol = protocol

    def is_reading(self) -> bool:
        return not (self._reading_paused or self._eof_received or self._closing)

    def pause_reading(self) -> None:
        self._reading_paused = True
        self._watch_input()

    def resume_reading(self) -> None:
        self._reading_paused = False
        self._watch_input()

    def _watch_input(self) -> None:
        self._set_watch(self._read, POLLIN if self.is_reading() else 0)

    def _set_watch(self, callback: Callable[[], None], events: int) -> None:
        try:
            if events:
                self._conn._watch.add(self._conn, callback, events)
            else:
                self._conn._watch.remove(self._conn, callback)
        except (OSError, ValueError) as error:
            self._fail(error)

    def _read(self) -> None:
        try:
            for _ in range(_TURN):
                if not self.is_reading() or not self._read_one():
                    return
        except Exception as error:
            self._fail(error)

    def _read_one(self) -> bool:
        try:
            data = bytes(self._conn.recv(0))
        except TimeoutError:
            return False
        except EOFError:
            self._eof_received = True
            self._watch_input()
            if not self._protocol.eof_received():
                self.close()
            return False
        if isinstance(self._protocol, asyncio.BufferedProtocol):
            self._fill_buffers(memoryview(data))
        elif data:
            self._protocol.data_received(data)
        return len(data) <= _CHUNK

    def _fill_buffers(self, data: memoryview) -> None:
        while data and not self._closing:
            with memoryview(self._protocol.get_buffer(len(data))).cast("B") as room:
                count = min(len(room), len(data))
                if not count:
                    raise RuntimeError("get_buffer() returned an empty buffer")
                room[:count] = data[:count]
            self._protocol.buffer_updated(count)
            data = data[count:]

    def write(self, data: bytes | bytearray | memoryview) -> None:
        view = memoryview(data)
        if self._eof_wanted:
            raise RuntimeError("Cannot call write() after write_eof()")
        if self._closing or not view.nbytes:
            return
        view = view.cast("B") if view.c_contiguous else memoryview(view.tobytes())
        if self._buffer:
            self._buffer += view
        else:
            sent = self._send(view)
            if sent < len(view) and not self._lost:
                self._buffer += view[sent:]
                self._set_watch(self._write_more, POLLOUT)
        if self._writing_paused or self._lost:
            return
        # A peer that never makes the writer wait must not keep the loop from running.
        if len(self._buffer) > self._high or self._sends >= _TURN:
            self._writing_paused = True
            self._loop.call_soon(self._resume_writing)
            self._protocol.pause_writing()

    def _send(self, data: memoryview | bytearray, most: int = sys.maxsize) -> int:
        """Send the start of the data, in at most that many messages. Return its length."""
        sent = 0
        while sent < len(data) and most:
            chunk = data[sent : sent + self._chunk]
            try:
                self._conn.send(chunk, 0, 0)
            except TimeoutError:
                break
            except Exception as error:
                if isinstance(error, ValueError) and len(chunk) > 1 and not self._conn.closed:
                    self._chunk = len(chunk) // 2  # The peer's max_len is lower.
                    continue
                self._fail(error)
                break
            sent += len(chunk)
            self._sends += 1
            most -= 1
        return sent

    def _write_more(self) -> None:
        if self._lost:
            return
        sent = self._send(self._buffer, _TURN)
        del self._buffer[:sent]
        if sent and self._give_up:
            self._start_giving_up()
        if not self._buffer and not self._lost:
            self._set_watch(self._write_more, 0)
            self._after_last_byte()
        self._resume_writing()

    def _resume_writing(self) -> None:
        self._sends = 0
        if self._writing_paused and len(self._buffer) <= self._low and not self._lost:
            self._writing_paused = False
            self._protocol.resume_writing()

    def _after_last_byte(self) -> None:
        try:
            if self._closing and self._conn._owes and not self._conn._try_flush():
                self._set_watch(self._write_more, POLLOUT)
            elif self._closing:
                self._end(None)
            elif self._eof_wanted:
                self._conn.shutdown()
        except (OSError, ValueError) as error:
            self._fail(error)

    def can_write_eof(self) -> bool:
        return True

    def write_eof(self) -> None:
        if not self._closing and not self._eof_wanted:
            self._eof_wanted = True
            if not self._buffer:
                self._after_last_byte()

    def get_write_buffer_size(self) -> int:
        return len(self._buffer)

    def get_write_buffer_limits(self) -> tuple[int, int]:
        return self._low, self._high

    def set_write_buffer_limits(self, high: int | None = None, low: int | None = None) -> None:
        if high is None:
            high = 4 * (low or 0)
        if low is None:
            low = high // 4
        if not high >= low >= 0:
            raise ValueError(f"high ({high!r}) must be >= low ({low!r}) must be >= 0")
        self._low, self._high = low, high

    def is_closing(self) -> bool:
        return self._closing

    def close(self) -> None:
        if self._closing:
            return
        self._closing = True
        self._watch_input()
        if self._loop.is_closed():  # A StreamWriter is being collected.
            self._conn.close()
            return
        if not self._buffer:
            self._after_last_byte()
        if not self._lost:
            self._start_giving_up()

    def _start_giving_up(self) -> None:
        if self._give_up:
            self._give_up.cancel()
        error = TimeoutError("the peer did not take the last bytes")
        self._give_up = self._loop.call_later(LINGER_SECONDS, self._end, error)

    def abort(self) -> None:
        self._end(None)

    def _fail(self, error: Exception) -> None:
        """As in asyncio, what the peer did goes only to the protocol."""
        if not isinstance(error, OSError) and not self._conn.closed:
            context = {"exception": error, "transport": self, "protocol": self._protocol}
            self._loop.call_exception_handler({"message": "Fatal error on transport", **context})
        self._end(error)

    def _end(self, error: Exception | None) -> None:
        if self._lost:
            return
        self._lost = self._closing = True
        self._buffer = bytearray()
        if self._give_up:
            self._give_up.cancel()
        self._conn._abort()
        self._loop.call_soon(self._report_lost, error)

    def _report_lost(self, error: Exception | None) -> None:
        try:
            self._protocol.connection_lost(error)
        finally:
            self._protocol = None
            if self._when_lost:
                self._when_lost(self)


def open_streams(conn: Connection, limit: int) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    reader = asyncio.StreamReader(limit)
    protocol = asyncio.StreamReaderProtocol(reader)
    transport = StreamTransport(conn, protocol)
    return reader, asyncio.StreamWriter(transport, protocol, reader, asyncio.get_running_loop())


class Server(asyncio.AbstractServer):
    def __init__(
        self,
        listener: Listener,
        callback: Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None] | None],
        limit: int,
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._listener = listener
        self._callback = callback
        self._limit = limit
        self._clients: set[StreamTransport] = set()
        self._sockets: tuple[socket.socket, ...] = ()
        self._client_left = asyncio.Event()
        self._accepting = self._loop.create_task(self._accept_all())

    async def _accept_all(self) -> None:
        while not self._listener.closed:
            try:
                self._serve(await self._listener.accept_async())
            except Exception as error:
                if self._listener.closed:
                    return
                context = {"message": "bslice could not accept a connection", "exception": error}
                self._loop.call_exception_handler(context)
                await asyncio.sleep(_ACCEPT_PAUSE_SECONDS)

    def _serve(self, conn: Connection) -> None:
        protocol = asyncio.StreamReaderProtocol(asyncio.StreamReader(self._limit), self._callback)
        try:
            self._clients.add(StreamTransport(conn, protocol, self._forget))
        except Exception as error:
            conn._abort()
            context = {"message": "Unhandled exception in client_connected_cb", "exception": error}
            self._loop.call_exception_handler(context)

    def _forget(self, client: StreamTransport) -> None:
        self._clients.discard(client)
        self._client_left.set()

    @property
    def sockets(self) -> tuple[socket.socket, ...]:
        if self.is_serving() and not self._sockets:
            self._sockets = (socket.socket(fileno=os.dup(self._listener.fileno())),)
        return self._sockets

    def get_loop(self) -> asyncio.AbstractEventLoop:
        return self._loop

    def is_serving(self) -> bool:
        return not self._listener.closed

    async def start_serving(self) -> None:
        if self._listener.closed:
            raise RuntimeError("the server is closed")

    async def serve_forever(self) -> None:
        await self.start_serving()
        try:
            await self._accepting
        except asyncio.CancelledError:
            # Otherwise a quiet client would keep Ctrl-C from ending the program.
            if self.is_serving():
                self.close_clients()
            raise
        finally:
            self.close()

    def close(self) -> None:
        self._accepting.cancel()
        self._listener.close()
        for sock in self._sockets:
            sock.close()
        self._sockets = ()

    def close_clients(self) -> None:
        for client in list(self._clients):
            client.close()

    def abort_clients(self) -> None:
        for client in list(self._clients):
            client.abort()

    async def wait_closed(self) -> None:
        await asyncio.wait([self._accepting])
        # asyncio's own servers wait for their clients from that version on.
        while self._clients and sys.version_info >= (3, 12, 1):
            self._client_left.clear()
            await self._client_left.wait()
