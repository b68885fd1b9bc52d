# SPDX-License-Identifier: GPL-2.0-only
"""The standard packages' submodules, under bslice's names. These need no module."""

import concurrent.futures
import multiprocessing
import os
import pkgutil
import subprocess
import sys
import unittest
from importlib import import_module

import bslice.futures
import bslice.multiprocessing as mp

OURS = {
    "multiprocessing.connection": {"Connection", "Pipe"},
    "multiprocessing.context": {"ForkContext", "ForkServerContext", "SpawnContext"},
    "multiprocessing.pool": {"Pool"},
    "multiprocessing.queues": {"JoinableQueue", "Queue", "SimpleQueue"},
    "concurrent.futures.process": {"ProcessPoolExecutor"},
}

FRESH = """
import sys, bslice.multiprocessing as mp
assert not {"multiprocessing.pool", "multiprocessing.managers"} & set(sys.modules)
import multiprocessing.pool
from bslice.multiprocessing import pool
assert pool is mp.pool and pool.Pool is not multiprocessing.pool.Pool
"""


class SubmoduleTest(unittest.TestCase):
    def test_each_differs_only_in_what_bslice_has(self):
        found = {}
        for ours, package in (mp, multiprocessing), (bslice.futures, concurrent.futures):
            for _, name, _ in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
                try:
                    standard = import_module(name)
                except ImportError:  # It is for Windows.
                    continue
                before = dict(vars(standard))
                module = import_module(name.replace(package.__name__, ours.__name__))
                self.assertEqual(vars(standard), before)
                if module is not standard:
                    names = (n for n in dir(module) if not n.startswith("__"))
                    found[name] = {n for n in names if getattr(module, n) is not before[n]}
            self.assertRaises(ModuleNotFoundError, import_module, ours.__name__ + ".nothing")
            self.assertFalse(hasattr(ours, "nothing"))
        self.assertEqual(found, OURS)

    def test_they_are_lazy_and_ours_whichever_is_imported_first(self):
        subprocess.run([sys.executable, "-B", "-c", FRESH], check=True)

    def test_pools_and_pipes(self):
        from bslice.multiprocessing.connection import Connection, Pipe, wait
        from bslice.multiprocessing.pool import Pool, ThreadPool

        with Pool(1, context=mp.get_context("fork")) as pool:
            self.assertRaises(mp.ProcessError, pool.apply_async(os._exit, [1]).get, 120)
        with ThreadPool(1) as pool:
            self.assertEqual(pool.map(abs, [-1]), [1])
        pool.join()
        rx, tx = Pipe(duplex=False)
        with rx, tx:
            tx.send("ready")
            self.assertEqual((type(rx), wait([rx], 120), rx.recv()), (Connection, [rx], "ready"))

    def test_a_subclass_of_a_context_is_kept(self):
        class Context(mp.context.ForkContext):
            pass

        self.assertIsInstance(Context().get_context(), Context)

    def test_an_executor_breaks_with_the_standard_error(self):
        from bslice.futures.process import BrokenProcessPool, ProcessPoolExecutor

        self.assertIs(ProcessPoolExecutor, bslice.futures.ProcessPoolExecutor)
        with ProcessPoolExecutor(1, mp.get_context("fork")) as executor:
            self.assertRaises(BrokenProcessPool, executor.submit(os._exit, 1).result, 120)
