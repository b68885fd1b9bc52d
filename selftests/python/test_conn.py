# SPDX-License-Identifier: GPL-2.0-only
"""How a connection behaves, wherever the module is. no_module.py runs this too."""

import collections
import errno
import os
import select
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import bslice
from peers import PYTHON, SANDBOX, Talker, fill
from support import MIB, Case, no_free_descriptor, signal_soon

ctrl_c_soon = partial(signal_soon, signal.default_int_handler)


class Behaviour(Talker):
    def test_messages_are_the_channels_and_outlast_the_connection(self):
        texts = ["", "ascii", "café", "世界🙂" * 30_000]
        with self.talk("echo") as conn:
            self.assertEqual(conn.peer[1:], (os.geteuid(), os.getegid()))
            messages = [conn.send(t, 2**64 - 1 - n) or conn.recv() for n, t in enumerate(texts)]
            bad = conn.send(memoryview(b"a-\xff-")[::2]) or conn.recv()
            views = list(map(memoryview, messages))
        for n, (text, message, view) in enumerate(zip(texts, messages, views)):
            self.assertIs(type(message), bslice.Message)
            self.assertEqual((message.tag, message.badge), (2**64 - 1 - n, 0))
            self.assertEqual((message.runes, message.valid, view), (len(text), True, text.encode()))
        self.assertEqual((bytes(bad), bad.first_invalid), (b"a\xff", 1))
        for call in conn.recv, conn.fileno, conn.flush, conn.shutdown, partial(conn.send, ""):
            self.assertRaisesRegex(ValueError, "closed", call)

    def test_threads_share_it_while_traffic_moves_it(self):
        conn = self.talk("echo", move=False)
        self.assertEqual(conn.transport, "socket")

        def send(name):
            for tag in range(60):
                conn.send(name * 8000, tag)

        with ThreadPoolExecutor(5) as pool:
            readers = [pool.submit(list, conn) for _ in range(2)]
            list(pool.map(send, [b"a", b"b", b"c"]))
            conn.shutdown()
            got = [[(bytes(m), m.tag) for m in reader.result()] for reader in readers]
        sent = [(name * 8000, tag) for name in (b"a", b"b", b"c") for tag in range(60)]
        self.assertTrue(sorted(got[0] + got[1]) == sent)
        for part in got:
            self.assertTrue(sorted(part, key=lambda m: m[0]) == sorted(part))

    def test_choosing_the_transport(self):
        conn = self.talk("echo", move=False, transport="socket")
        self.assertRaisesRegex(OSError, "stay on the socket", conn.move)
        if self.transport == "channel":
            with bslice.connect(self.path, transport="channel") as conn:
                self.assertEqual(conn.transport, "channel")
        else:
            with self.assertRaisesRegex(OSError, "module"):
                bslice.connect(self.path, transport="channel")

    def test_auto_spells_the_default_transport(self):
        for transport in "auto", None:
            self.talk("echo", transport=transport)  # It checks where a move leads.
        self.assertRaisesRegex(ValueError, "'auto'", bslice.connect, self.path, transport="tcp")

    def test_an_empty_message_is_false_and_none_equals_its_text(self):
        conn = self.talk("echo")
        empty, word = (conn.send(text) or conn.recv(120) for text in ("", "word"))
        self.assertEqual((bool(empty), bool(word)), (False, True))
        self.assertNotIn(word, ["word", b"word"])

    def test_half_close(self):
        conn = self.talk("count")
        conn.send(bytes(MIB))
        conn.shutdown()
        self.assertRaises(BrokenPipeError, conn.send, "")
        self.assertEqual([m.tag for m in conn], [MIB])
        self.assertRaises(EOFError, conn.recv)
        conn = self.talk("flood")
        conn.shutdown(socket.SHUT_RD)
        self.assertRaises(EOFError, conn.recv)

    def test_a_message_over_the_peers_limit_is_refused_alone(self):
        conn = self.talk("echo")
        self.assertRaises(ValueError, conn.send, bytes(8 * MIB + 1))
        self.assertEqual(str(conn.send("next") or conn.recv()), "next")

    def test_timeouts_and_the_descriptor_with_a_stalled_peer(self):
        conn = self.talk("stall")
        fd, total = conn.fileno(), fill(conn)
        for call in conn.recv, partial(conn.send, bytes(4000), 0):
            start = time.monotonic()
            self.assertRaises(TimeoutError, call, 0.04)
            self.assertGreaterEqual(time.monotonic() - start, 0.04)
        self.assertEqual(select.select([conn], [], [], 0)[0], [])
        os.kill(self.pid, signal.SIGUSR1)
        self.assertEqual(select.select([conn.fileno(select.POLLOUT)], [], [], 120)[0], [fd])
        conn.shutdown()
        conn.flush()
        self.assertEqual(select.select([conn.fileno(select.POLLIN)], [], [], 120)[0], [fd])
        self.assertEqual(conn.recv(0).tag, total)

    def test_ctrl_c_ends_waits_and_floods(self):
        conn = self.talk("stall")
        with ctrl_c_soon(), self.assertRaises(KeyboardInterrupt):
            conn.recv()
        with ctrl_c_soon(), self.assertRaises(KeyboardInterrupt):
            while True:
                conn.send(bytes(MIB))
        conn = self.talk("flood")
        with ctrl_c_soon(), self.assertRaises(KeyboardInterrupt):
            collections.deque(conn, 0)

    def test_close_ends_other_threads_waits(self):
        conn = self.talk("stall")

        def send():
            while True:
                conn.send(bytes(MIB))

        with ThreadPoolExecutor(4) as pool:
            waits = [pool.submit(call) for call in (conn.recv, conn.recv, send, send)]
            time.sleep(0.1)
            conn.close()
            for wait in waits:
                self.assertRaisesRegex(ValueError, "closed", wait.result, 120)

    def test_a_killed_peer_is_heard_out_and_ends_waits(self):
        conn = self.talk("last_words")
        self.assertEqual([m.tag for m in conn], list(range(20)))
        conn = self.talk("stall")
        fill(conn)
        with signal_soon(lambda *_: os.kill(self.pid, signal.SIGKILL)):
            self.assertRaises(BrokenPipeError, conn.send, bytes(4000))
        self.assertRaises(EOFError, conn.recv)


class ModuleTest(Behaviour, Case):
    transport = "channel"

    def test_a_busy_connection_moves_by_itself(self):
        conn = self.talk("echo", move=False)
        for tag in range(20):
            conn.send(bytes(100_000), tag)
            self.assertEqual(conn.recv().tag, tag)
        self.assertEqual(conn.transport, "channel")

    def test_a_string_goes_by_reference_and_waits_for_a_descriptor(self):
        text = "é" * MIB
        conn = self.talk("echo")
        with bslice.String(text) as string:
            conn.send(string)
        select.select([conn], [], [], 120)
        with no_free_descriptor(), self.assertRaises(OSError) as caught:
            conn.recv()
        self.assertEqual(caught.exception.errno, errno.EMFILE)
        message = conn.recv()
        conn.close()
        self.assertEqual((message.runes, str(message) == text), (MIB, True))


class OneSideTest(Behaviour, Case):
    sandboxed_peer = True


class NoModuleTest(Case):
    def test_the_same_in_a_sandbox(self):
        command = [*SANDBOX, *PYTHON, "-m", "unittest", "no_module"]
        result = subprocess.run(command, cwd=os.path.dirname(__file__), capture_output=True)
        self.assertRegex(result.stderr.decode(), r"\nRan [1-9]\d+ tests .*\n\nOK\n$")
