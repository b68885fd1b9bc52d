# SPDX-License-Identifier: GPL-2.0-only
"""Pool: memory comes back when its readers let go, and not before."""

import signal
import threading

import numpy

import bslice
from support import MIB, Case, counter, signal_soon


def frozen(pool, data):
    with pool.get(MIB) as buffer:
        buffer += data
        return buffer.freeze()


class PoolTest(Case):
    def test_reuses_only_what_is_let_go(self):
        with bslice.Pool(2 * MIB) as pool:
            first, second = frozen(pool, b"1" * MIB), frozen(pool, b"2" * MIB)
            self.assertRaises(TimeoutError, pool.get, 1)
            self.assertRaises(TimeoutError, pool.get, 1, timeout=0.02)
            first.close()
            arrays = counter("arrays")
            with pool.get(MIB) as again:
                self.assertEqual((len(again), counter("arrays")), (0, arrays))
                again.resize(10)
                self.assertEqual(again, bytes(10))
            self.assertEqual(pool.trim(), MIB)
        self.assertEqual(bytes(second), b"2" * MIB)
        self.assertRaisesRegex(ValueError, "closed", pool.get, 1)

    def test_an_old_array_does_not_reach_the_next_user(self):
        with bslice.Pool(MIB) as pool:
            for freeze in False, True:
                with pool.get(MIB) as first:
                    first += b"old"
                    array = numpy.ndarray(3, numpy.uint8, first)
                    if freeze:
                        first.freeze().close()
                with pool.get(MIB) as second:
                    second += b"new"
                    array[:] = 1
                    self.assertEqual(second, b"new")

    def test_waits(self):
        with bslice.Pool(MIB) as pool:
            held = frozen(pool, b"held")
            with signal_soon(signal.default_int_handler), self.assertRaises(KeyboardInterrupt):
                pool.get(MIB, timeout=None)
            threading.Timer(0.05, held.close).start()
            self.assertEqual(pool.get(MIB, timeout=None).capacity, MIB)

    def test_refuses(self):
        self.assertRaises(ValueError, bslice.Pool, 1)
        self.assertRaisesRegex(OverflowError, "bound", bslice.Pool(MIB).get, MIB + 1)
