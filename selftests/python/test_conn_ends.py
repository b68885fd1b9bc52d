# SPDX-License-Identifier: GPL-2.0-only
"""How connections begin and end: names, bad input, and the rest of a last message."""

import asyncio
import errno
import os
import signal
import socket
import struct
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import bslice
from support import FORK, MIB, Case, signal_soon

HELLO = struct.pack("6sHQ", b"bslice", 1, MIB)
# A socket takes only the start of this.
LARGE = os.urandom(1024) * 600


def frame(length, kind=1):
    return struct.pack("QQ", length << 8 | kind, 0)


class EndsTest(Case):
    def setUp(self):
        super().setUp()
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = Path(folder.name, "socket")

    def adopt(self, sock, **options):
        with sock:
            conn = bslice.Connection.from_fd(sock, transport="socket", **options)
        self.addCleanup(conn.close, 0)
        return conn

    def pair(self):
        return map(self.adopt, socket.socketpair())

    def test_names(self):
        with self.assertRaises(FileNotFoundError) as caught:
            bslice.connect(self.path)
        self.assertEqual(caught.exception.filename, str(self.path))
        with bslice.listen(self.path) as listener:
            self.assertRaisesRegex(OSError, "taken", bslice.listen, self.path)
            self.assertRaises(TimeoutError, listener.accept, 0.01)
            client = self.start(bslice.connect, self.path)
            with listener.accept() as conn:
                self.assertEqual((conn.peer.pid, list(conn)), (client.pid, []))
        self.assertFalse(self.path.exists())
        for options in {"max_len": 0}, {"transport": "pipe"}, {"timeout": -1}:
            self.assertRaises(ValueError, bslice.connect, self.path, **options)
        with socket.socket(socket.AF_UNIX) as unconnected:
            self.assertRaises(OSError, bslice.Connection.from_fd, unconnected)

    def test_connecting_waits_for_the_backlog(self):
        with socket.socket(socket.AF_UNIX) as sock:
            sock.bind(name := f"\0test_conn.{os.getpid()}")
            sock.listen(0)
            with bslice.connect(name), bslice.Listener.from_fd(sock) as listener:
                self.assertRaises(TimeoutError, bslice.connect, name, timeout=0.01)
                with signal_soon(lambda *_: listener.accept().close()):
                    bslice.connect(name).close()

    def test_close_ends_accept_and_frees_the_name_at_once(self):
        name = f"@test_conn.{os.getpid()}"
        with ThreadPoolExecutor(2) as pool:
            with bslice.listen(name) as listener:
                waits = pool.submit(listener.accept), pool.submit(
                    asyncio.run, listener.accept_async()
                )
                with signal_soon(signal.default_int_handler):
                    self.assertRaises(KeyboardInterrupt, listener.accept)
            for wait in waits:
                self.assertRaisesRegex(ValueError, "closed", wait.result, 120)
            bslice.listen(name).close()

    def test_bad_input_is_an_os_error_after_the_good_messages(self):
        good = HELLO + frame(2) + b"ok".ljust(16)
        for bad, code in (frame(0, 99), errno.EPROTO), (frame(1 << 50), errno.EMSGSIZE):
            ours, theirs = socket.socketpair()
            with theirs:
                conn = self.adopt(ours, max_len=100)
                theirs.sendall(good + bad)
                self.assertEqual(str(next(conn)), "ok")
                for call in conn.__next__, conn.recv, lambda: conn.send(""):
                    with self.assertRaisesRegex(OSError, "the peer sent") as caught:
                        call()
                    self.assertEqual(caught.exception.errno, code)

    def test_a_send_that_returned_survives_each_way_of_ending(self):
        async def send_and_close(conn):
            await conn.send_async(LARGE)
            sent.set()
            conn.close()

        async def send_in_block(conn):
            async with conn:
                await conn.send_async(LARGE)
                sent.set()

        def send(conn):
            conn.send(LARGE, timeout=0)
            sent.set()
            return conn

        def leave_block(conn):
            with conn:
                send(conn)
                raise SystemExit

        kept = []
        for n, child in enumerate([
            lambda make: send(make()).close() or os._exit(0),
            lambda make: send(make()) is None,
            lambda make: kept.append(send(make())),
            lambda make: leave_block(make()),
            lambda make: asyncio.run(send_and_close(make())),
            lambda make: asyncio.run(send_in_block(make())) or os._exit(0),
        ]):
            ours, theirs = socket.socketpair()
            sent = FORK.Event()
            with theirs:
                process = self.start(child, lambda: bslice.Connection.from_fd(theirs))
            self.assertTrue(sent.wait(120))
            process.join(0.03)
            self.assertTrue([bytes(m) for m in self.adopt(ours)] == [LARGE], f"way {n}")
            self.join(process)

    def test_closing_says_if_it_gives_up(self):
        conn, peer = self.pair()
        conn.send(LARGE, timeout=0)
        self.assertRaises(TimeoutError, conn.flush, 0)
        self.assertRaisesRegex(TimeoutError, "last message", conn.close, 0.01)
        self.assertRaisesRegex(EOFError, "middle of a message", peer.recv)

        conn, peer = self.pair()
        conn.send(LARGE, timeout=0)
        with signal_soon(signal.default_int_handler):
            self.assertRaises(KeyboardInterrupt, conn.close, None)
        self.assertRaises(EOFError, peer.recv)

    def test_a_child_does_not_send_its_parents_message_again(self):
        def child():
            self.assertRaisesRegex(RuntimeError, "forked", conn.send, "")
            conn.close()

        conn, peer = self.pair()
        conn.send(LARGE, timeout=0)
        self.join(self.start(child))
        with ThreadPoolExecutor(1) as pool:
            received = pool.submit(list, peer)
            conn.close()
            self.assertTrue(list(map(bytes, received.result(120))) == [LARGE])

    def test_a_signal_handler_may_close_it(self):
        conn, _ = self.pair()
        with signal_soon(lambda *_: conn.close()):
            self.assertRaisesRegex(ValueError, "closed", conn.send, LARGE)
