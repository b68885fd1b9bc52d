# SPDX-License-Identifier: GPL-2.0-only
"""Connections and their streams in an event loop. no_module.py runs this too."""

import asyncio
import os
import signal
import socket
import threading
import time
from unittest import mock

import bslice
from limits import open_descriptors
from peers import Talker, fill
from support import MIB, Case, no_free_descriptor


def new_uvloop():
    import uvloop  # no_module.py does without.

    return uvloop.new_event_loop()


def in_loop(test):
    """Run a test in the class's kind of loop, which must have nothing to report."""

    def run(self):
        loop, self.reports = self.new_loop(), []
        loop.set_exception_handler(lambda _, context: self.reports.append(context))
        try:
            loop.run_until_complete(asyncio.wait_for(test(self), 120))
        finally:
            loop.close()
        self.assertEqual(self.reports, [])

    return run


class Behaviour(Talker):
    new_loop = staticmethod(asyncio.new_event_loop)

    @property
    def name(self):
        return f"@test_conn.{os.getpid()}"

    @in_loop
    async def test_both_sides_in_one_loop(self):
        async def serve(listener):
            async with await listener.accept_async() as conn:
                self.assertEqual(conn.peer.pid, os.getpid())
                async for message in conn:
                    await conn.send_async(message, message.tag + 1)

        async def ask(conn):
            await asyncio.gather(*(conn.send_async(bytes(size), size) for size in sizes))
            conn.shutdown()

        sizes = [400_000, 0, 1, 70_000, 400_000, 5, 400_000]
        async with bslice.listen(self.name) as listener:
            server = asyncio.create_task(serve(listener))
            async with await bslice.connect_async(self.name) as conn:
                asker = asyncio.create_task(ask(conn))
                replies = [(len(m), m.tag) async for m in conn]
            await asyncio.gather(server, asker)
        self.assertEqual(replies, [(size, size + 1) for size in sizes])

    @in_loop
    async def test_insisting_on_the_module(self):
        try:
            async with await bslice.connect_async(self.path, transport="channel") as conn:
                self.assertEqual((conn.transport, self.transport), ("channel", "channel"))
        except OSError as error:
            self.assertEqual(("module" in str(error), self.transport), (True, "socket"))

    @in_loop
    async def test_cancelling_loses_and_repeats_nothing(self):
        async def cancel_after(turns, call):
            task = asyncio.create_task(call)
            for _ in range(turns):
                await asyncio.sleep(0)
            task.cancel()
            await asyncio.wait([task])
            return task

        conn, tags = self.talk("flood"), []
        while len(tags) < 30:
            for turns in range(4):
                task = await cancel_after(turns, conn.recv_async())
                tags += [] if task.cancelled() else [task.result().tag]
        self.assertEqual(tags, list(range(len(tags))))
        conn.close()

        conn = self.talk("stall")
        sends = [await cancel_after(3, conn.send_async(bytes(120_000))) for _ in range(6)]
        sent = sum(not task.cancelled() for task in sends)
        self.assertIn(sent, range(1, 6))
        conn.shutdown()
        os.kill(self.pid, signal.SIGUSR1)
        self.assertEqual((await conn.recv_async()).tag, sent * 120_000)

    @in_loop
    async def test_timers_run_while_no_task_has_to_wait(self):
        async def write():
            writer.write(b"x")
            await writer.drain()

        flood, sink = self.talk("flood"), self.talk("count")
        reader, flooder = await bslice.open_connection(self.talk("flood"), limit=100)
        _, writer = await bslice.open_connection(self.talk("count"))
        for step in flood.recv_async, lambda: sink.send_async(""), lambda: reader.read(5), write:
            fired = asyncio.Event()
            asyncio.get_running_loop().call_later(0.005, fired.set)
            for _ in range(150):
                await step()
                time.sleep(0.001)
                if fired.is_set():
                    break
            self.assertTrue(fired.is_set())
        flooder.close()
        writer.close()
        await writer.wait_closed()

    @in_loop
    async def test_closing_or_a_killed_peer_ends_every_wait(self):
        async def outcomes(end):
            conn = self.talk("stall")
            fill(conn)
            asyncio.get_running_loop().call_later(0.02, end, conn)
            waits = [conn.recv_async(), conn.recv_async(), conn.send_async(bytes(4000))]
            return list(map(type, await asyncio.gather(*waits, return_exceptions=True)))

        def close_in_a_thread(conn):
            thread = threading.Thread(target=conn.close)
            thread.start()
            thread.join()

        self.assertEqual(await outcomes(bslice.Connection.close), [ValueError] * 3)
        self.assertEqual(await outcomes(close_in_a_thread), [ValueError] * 3)
        killed = await outcomes(lambda _: os.kill(self.pid, signal.SIGKILL))
        self.assertEqual(killed, [EOFError, EOFError, BrokenPipeError])

    @in_loop
    async def test_a_child_that_closes_it_leaves_the_parent_waiting(self):
        conn = self.talk("echo")
        reply = asyncio.create_task(conn.recv_async())
        await asyncio.sleep(0.01)
        if not (pid := os.fork()):
            try:
                conn.close()
                os._exit(0)
            finally:
                os._exit(1)
        self.assertEqual(os.waitpid(pid, 0)[1], 0)
        conn.send("still here")
        self.assertEqual(str(await reply), "still here")

    @in_loop
    async def test_streams_ignore_boundaries(self):
        conn, data = self.talk("echo", move=False), os.urandom(1000) * 1300
        for part in "one", "", " line\nand":
            conn.send(part)
        reader, writer = await bslice.open_connection(conn)
        self.assertIs(writer.get_extra_info("connection"), conn)
        writer.writelines([data, memoryview(b"0123").cast("I")])
        writer.write_eof()
        self.assertRaises(RuntimeError, writer.write, b"late")
        self.assertEqual(await reader.readline(), b"one line\n")
        self.assertTrue(await reader.read() == b"and" + data + b"0123")
        writer.close()
        await writer.wait_closed()
        self.assertTrue(conn.closed)

    @in_loop
    async def test_drain_waits_for_a_stalled_peer_until_it_is_killed(self):
        _, writer = await bslice.open_connection(self.talk("stall"))
        writer.write(bytes(MIB))
        drain = asyncio.create_task(writer.drain())
        self.assertEqual(await asyncio.wait([drain], timeout=0.05), (set(), {drain}))
        self.assertGreater(writer.transport.get_write_buffer_size(), 0)
        os.kill(self.pid, signal.SIGKILL)
        for wait in drain, writer.wait_closed():
            with self.assertRaises(ConnectionError):
                await wait

    @in_loop
    async def test_a_server_outlives_garbage_and_leaves_nothing(self):
        errors = asyncio.Queue()

        async def shout(reader, writer):
            try:
                self.assertEqual(writer.get_extra_info("peer").pid, os.getpid())
                writer.write((await reader.read()).upper())
            except OSError as error:
                errors.put_nowait(error)
            writer.close()

        before = open_descriptors()
        async with await bslice.start_server(shout, self.name) as server:
            serving = asyncio.create_task(server.serve_forever())
            with socket.socket(socket.AF_UNIX) as vandal:
                vandal.connect(server.sockets[0].getsockname())
                vandal.sendall(b"GET / HTTP/1.1\r\n\r\n")
                self.assertIn("protocol", str(await errors.get()))
            # The reply is longer than this side takes in one message.
            conn = await bslice.connect_async(self.name, max_len=20_000)
            reader, writer = await bslice.open_connection(conn)
            writer.write(b"quiet" * 100_000)
            writer.write_eof()
            self.assertTrue(await reader.read() == b"QUIET" * 100_000)
            writer.close()
            await writer.wait_closed()
        await asyncio.wait([serving])
        self.assertFalse(server.is_serving())
        self.assertLessEqual(open_descriptors(), before)
        with self.assertRaises(ConnectionRefusedError):
            await bslice.open_connection(self.name)


class ModuleTest(Behaviour, Case):
    transport = "channel"

    @in_loop
    async def test_closing_a_stream_gives_up_on_a_stalled_peer(self):
        _, writer = await bslice.open_connection(self.talk("stall"))
        writer.write(bytes(MIB))
        with mock.patch("bslice._conn_streams.LINGER_SECONDS", 0.01):
            writer.close()
            with self.assertRaisesRegex(TimeoutError, "last bytes"):
                await writer.wait_closed()

    @in_loop
    async def test_a_buffered_protocol(self):
        class Protocol(asyncio.BufferedProtocol):
            def get_buffer(self, _):
                return room

            def buffer_updated(self, count):
                parts.put_nowait(room[:count])

        room, parts = bytearray(3), asyncio.Queue()
        _, writer = await bslice.open_connection(self.talk("echo"))
        writer.transport.set_protocol(Protocol())
        writer.write(b"hello")
        self.assertEqual([await parts.get(), await parts.get()], [b"hel", b"lo"])
        writer.close()

    @in_loop
    async def test_a_server_outlasts_a_lack_of_descriptors(self):
        async with await bslice.start_server(lambda _, writer: writer.close(), self.name):
            with bslice.connect(self.name) as conn:
                with mock.patch("bslice._conn_streams._ACCEPT_PAUSE_SECONDS", 0.01):
                    with no_free_descriptor():
                        while not self.reports:
                            await asyncio.sleep(0)
                self.assertIn("descriptor", str(self.reports.pop()["exception"]))
                self.assertEqual([message async for message in conn], [])


class UvloopTest(ModuleTest):
    new_loop = staticmethod(new_uvloop)


class OneSideUvloopTest(Behaviour, Case):
    new_loop = staticmethod(new_uvloop)
    sandboxed_peer = True
