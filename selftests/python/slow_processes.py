# SPDX-License-Identifier: GPL-2.0-only
"""Processes at full size and with every start method, and waits that take seconds."""

import itertools
import multiprocessing
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import bslice
import workers
from bslice import String
from limits import open_descriptors, spare_descriptors
from support import FORK, PAGE, Case, eventually
from test_manual import programs

CONTEXTS = [multiprocessing.get_context(name) for name in ("fork", "spawn", "forkserver")]
LONG = 5000


class SlowProcessTest(Case):
    def test_the_manual_as_scripts(self) -> None:
        for program in programs("README.md") + programs("docs/python.md"):
            with tempfile.NamedTemporaryFile("w", suffix=".py", encoding="utf-8") as script:
                print(program, file=script, flush=True)
                printed = subprocess.check_output(
                    [sys.executable, "-B", script.name], encoding="utf-8", timeout=300
                )
            self.assertEqual(printed.splitlines(), re.findall(r"print\(.*\)  # (.*)", program))

    def test_hundreds_of_arguments(self) -> None:
        for context in CONTEXTS:
            tx, rx = bslice.channel()
            strings = [workers.text(size) for size in [10, LONG] * 300]
            senders = [rx.sender() for _ in range(260)]
            child = self.start(workers.send_total, tx, strings, senders, context=context)
            self.assertEqual(rx.recv(300).tag, 300 * (10 + LONG) + 260)
            self.join(child)
            del strings, senders

    def test_a_child_that_dies_before_it_has_its_arguments(self) -> None:
        for context in CONTEXTS[1:]:
            before = self.live()
            child = self.start(len, workers.DiesOnArrival(), bslice.Slice(1), context=context)
            self.assertTrue(eventually(lambda: self.live() == before, 120))
            self.join(child, -signal.SIGKILL)

    def test_what_a_child_queued_outlives_it(self) -> None:
        for context in CONTEXTS:
            queue = context.Queue()
            self.join(self.start(workers.put_text, queue, LONG, context=context))
            self.assertEqual(queue.get(), "x" * LONG)

    def test_a_stopped_sender_is_an_error(self) -> None:
        ours, theirs = FORK.Pipe()
        child = self.start(lambda: theirs.send(workers.text(LONG)) or time.sleep(600))
        self.assertTrue(ours.poll(120))
        os.kill(child.pid, signal.SIGSTOP)
        os.waitid(os.P_PID, child.pid, os.WSTOPPED)
        self.assertRaisesRegex(TimeoutError, "stopped", ours.recv)

    def test_a_pool_returns_more_strings_than_the_usual_limit(self) -> None:
        with spare_descriptors(1024 - open_descriptors()), FORK.Pool(2) as pool:
            for size in 10, LONG:
                results = pool.map_async(workers.text, [size] * 1100).get(600)
                self.assertEqual(results, ["x" * size] * 1100)

    def test_a_pool_keeps_the_result_before_a_crash(self) -> None:
        for context in CONTEXTS[1:]:
            with context.Pool(1) as pool:
                result = pool.apply_async(workers.text, [LONG])
                pool.apply_async(workers.die)
                self.assertEqual(result.get(300), "x" * LONG)

    def test_an_executor_keeps_the_result_before_a_crash(self) -> None:
        with ProcessPoolExecutor(1, FORK) as pool:
            result, crash = pool.submit(workers.text, LONG), pool.submit(workers.die)
            self.assertEqual(result.result(120), "x" * LONG)
            self.assertRaises(BrokenProcessPool, crash.result, 120)

    def test_an_idle_recycler_leaves_descriptors(self) -> None:
        with spare_descriptors(1024 - open_descriptors()), bslice.Recycler(1 << 28) as recycler:
            self.assertEqual(len([recycler.get(PAGE) for _ in range(700)]), 700)
            self.assertEqual(len([String(bytes(LONG)) for _ in range(700)]), 700)

    def test_a_flood_lets_other_threads_run_during_a_loop_in_c(self) -> None:
        ticks: list[None] = []
        done = threading.Event()

        def tick() -> None:
            while not done.wait(0.001):
                ticks.append(None)

        def ticked_meanwhile() -> bool:
            tx, rx = bslice.channel(8 << 20)
            for _ in range(10_000):
                tx.send("")
            seen = list(zip(itertools.islice(rx, 10_000), map(len, itertools.repeat(ticks))))
            return seen[0][1] != seen[-1][1]

        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        self.addCleanup(done.set)
        sys.setswitchinterval(1e-4)
        threading.Thread(target=tick).start()
        self.assertTrue(eventually(ticked_meanwhile))
