# SPDX-License-Identifier: GPL-2.0-only
"""What the tests share: above all, a check that each leaves nothing behind."""

import contextlib
import gc
import multiprocessing
import os
import resource
import signal
import time
import unittest
from pathlib import Path

import bslice

PAGE = resource.getpagesize()
MIB = 1 << 20
FORK = multiprocessing.get_context("fork")


def counter(name):
    return int(Path("/sys/class/misc/bslice", name).read_text())


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def outcome(function, *args):
    """The result or the type of the exception, to compare with a built-in type's."""
    try:
        return function(*args)
    except Exception as error:
        return type(error)


@contextlib.contextmanager
def signal_soon(handler):
    old = signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, old)


@contextlib.contextmanager
def no_free_descriptor():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    os.close(lowest := os.dup(0))
    resource.setrlimit(resource.RLIMIT_NOFILE, (lowest, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


class Case(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        # What the imports made need not be searched by each test's collection.
        gc.freeze()

    def setUp(self):
        bslice.String().close()  # The library opens the device once.
        self.addCleanup(self.check_nothing_left, self.live())

    def live(self):
        return counter("handles"), counter("arrays")

    def check_nothing_left(self, before):
        if self.live() != before:
            gc.collect()
            eventually(lambda: self.live() == before)
        self.assertEqual(self.live(), before, "handles and arrays were left")

    def start(self, target, *args, context=FORK):
        process = context.Process(target=target, args=args, daemon=True)
        process.start()
        self.addCleanup(process.join)
        self.addCleanup(process.kill)
        return process

    def join(self, process, exitcode=0):
        process.join(120)
        self.assertEqual(process.exitcode, exitcode)
