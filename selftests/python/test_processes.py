# SPDX-License-Identifier: GPL-2.0-only
"""Objects on their way to other processes, and what is left when those die."""

import multiprocessing
import signal
import socket
import time
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.reduction import ForkingPickler

import bslice
import workers
from bslice import Slice, String
from support import FORK, PAGE, Case, eventually

SPAWN = multiprocessing.get_context("spawn")
SO_PASSPIDFD = 76
TEXT = "é" * PAGE + "tail"


class MultiprocessingTest(Case):
    def check_pool(self, pool):
        string = String(TEXT)
        self.assertEqual(list(pool.map(workers.describe, [string])), [workers.describe(string)])
        self.assertEqual(list(pool.map(workers.shout, [string, string[-4:]])), [TEXT.upper(), "TAIL"])

    def test_pool(self):
        for context in FORK, SPAWN:
            with context.Pool(1) as pool:
                self.check_pool(pool)
                data = Slice(6)
                pool.starmap(workers.fill, [(data.window(0, 3), 97), (data.window(3), 98)])
                self.assertEqual(data, b"aaabbb")

    def test_executor(self):
        with ProcessPoolExecutor(2, FORK) as pool:
            self.check_pool(pool)

    def check_all_types(self, launch):
        string, data, table = String(TEXT), Slice(b"abcd"), bslice.Table()
        word = table.intern("word")
        (tx, rx), (ask, asked) = bslice.channel(), bslice.channel()
        ask.send("echo")
        with tx, asked, data.window(1, 3) as window:
            child = launch(string, window, table, tx, asked)
        self.assertEqual([(str(m), m.tag) for m in rx], [(TEXT, word.id), ("echo", 0)])
        self.join(child)
        self.assertEqual(data.freeze(), "awwd")

    def test_all_types_as_arguments_of_spawn(self):
        self.check_all_types(lambda *args: self.start(workers.use_all, *args, context=SPAWN))

    def test_all_types_through_a_pipe(self):
        ours, theirs = FORK.Pipe()
        child = self.start(lambda: workers.use_all(*theirs.recv()))
        self.check_all_types(lambda *args: ours.send(args) or child)

    def test_a_queue_keeps_nothing_that_it_has_delivered(self):
        queue = FORK.Queue()
        tx, rx = bslice.channel()
        queue.put(tx)
        with tx, queue.get() as copy:
            copy.send("through")
        self.assertEqual(list(map(str, rx)), ["through"])

    def test_the_sender_may_exit_first(self):
        queue = FORK.Queue()
        self.join(self.start(lambda: queue.put(String(TEXT))))
        self.assertEqual(queue.get(), TEXT)

    def test_nobody_reads_what_an_exited_sender_left(self):
        queue, before = FORK.Queue(), self.live()
        self.join(self.start(lambda: queue.put(String(TEXT))))
        self.assertNotEqual(self.live(), before)

    def test_the_sender_is_killed(self):
        ours, theirs = FORK.Pipe()
        self.join(self.start(lambda: workers.die(theirs.send(String(TEXT)))), -signal.SIGKILL)
        self.assertRaisesRegex(ConnectionError, "gone", ours.recv)

    def test_the_reader_is_killed_before_it_reads(self):
        for duplex in True, False:
            theirs, ours = FORK.Pipe(duplex)
            child, before = self.start(time.sleep, 600), self.live()
            theirs.close()
            ours.send(String(TEXT))
            self.assertNotEqual(self.live(), before)
            child.kill()
            self.assertTrue(eventually(lambda: self.live() == before))

    def test_a_worker_dies_with_work_in_the_queue(self):
        with ProcessPoolExecutor(1, FORK) as pool, self.assertRaises(BrokenProcessPool):
            list(pool.map(workers.die, [String(TEXT) for _ in range(4)]))

    def test_a_ticket_works_once_and_is_not_inherited(self):
        pickled = ForkingPickler.dumps(String(TEXT))
        self.assertLess(len(pickled), 300)
        self.start(time.sleep, 600)
        arrays = self.live()[1]
        self.assertEqual(ForkingPickler.loads(pickled), TEXT)
        self.assertTrue(eventually(lambda: self.live()[1] == arrays - 1))
        self.assertRaises(ConnectionError, ForkingPickler.loads, pickled)

    def test_a_ticket_that_is_not_read_does_not_hide_end_of_file(self):
        ours, theirs = FORK.Pipe()
        ours.send(String(TEXT))
        ours.close()
        pickled = theirs.recv_bytes()
        self.assertTrue(theirs.poll(30))
        self.assertEqual(ForkingPickler.loads(pickled), TEXT)


class SocketTest(Case):
    def test_passes_and_refuses(self):
        ours, theirs = socket.socketpair()
        with ours, theirs:
            for _ in range(3):
                bslice.to_socket(ours, String(TEXT))
            self.assertEqual(bslice.from_socket(theirs, String), TEXT)
            self.assertRaises(TypeError, bslice.from_socket, theirs, Slice)
            self.assertRaises(ValueError, bslice.from_socket, theirs, String, max_len=5)
            self.assertRaisesRegex(TypeError, "not str", bslice.to_socket, ours, TEXT)
            for readonly in False, True:
                bslice.to_socket(ours, Slice(b"abc"), readonly=readonly)
                self.assertRaisesRegex(TypeError, "not str", bslice.from_socket, theirs, str)
                self.assertEqual(bslice.from_socket(theirs, Slice).readonly, readonly)
            string = String(TEXT)
            for fds in [], [string.fileno()] * 2:
                socket.send_fds(ours, [b"\0"], fds)
                self.assertRaisesRegex(OSError, "exactly one", bslice.from_socket, theirs, String)
            ours.close()
            self.assertRaises(EOFError, bslice.from_socket, theirs, String)

    def test_data_a_timeout_and_a_sender_that_was_reaped(self):
        for kind in socket.SOCK_STREAM, socket.SOCK_SEQPACKET:
            ours, theirs = socket.socketpair(type=kind)
            with ours, theirs, String(TEXT) as string:
                theirs.setsockopt(socket.SOL_SOCKET, SO_PASSPIDFD, 1)
                socket.send_fds(ours, [b"data"], [string.fileno()])
                self.join(self.start(bslice.to_socket, ours, string))
                self.assertRaisesRegex(ValueError, "data", bslice.from_socket, theirs, String)
                self.assertEqual(bslice.from_socket(theirs, String), TEXT)
                for timeout, error in (0, BlockingIOError), (0.01, TimeoutError):
                    theirs.settimeout(timeout)
                    self.assertRaises(error, bslice.from_socket, theirs, String)
