# SPDX-License-Identifier: GPL-2.0-only
"""Recycler: memory comes back when its readers let go, and not before."""

import signal
import threading

import numpy

import bslice
from support import MIB, Case, counter, signal_soon


def frozen(recycler, data):
    with recycler.get(MIB) as buffer:
        buffer += data
        return buffer.freeze()


class RecyclerTest(Case):
    def test_reuses_only_what_is_let_go(self):
        with bslice.Recycler(2 * MIB) as recycler:
            first, second = frozen(recycler, b"1" * MIB), frozen(recycler, b"2" * MIB)
            self.assertRaisesRegex(TimeoutError, "bound", recycler.get, 1)
            self.assertRaises(TimeoutError, recycler.get, 1, timeout=0.02)
            first.close()
            arrays = counter("arrays")
            with recycler.get(MIB) as again:
                self.assertEqual((len(again), counter("arrays")), (0, arrays))
                again.resize(10)
                self.assertEqual(again, bytes(10))
            self.assertEqual(recycler.trim(), MIB)
        self.assertEqual(bytes(second), b"2" * MIB)
        self.assertRaisesRegex(ValueError, "closed", recycler.get, 1)

    def test_an_old_array_does_not_reach_the_next_user(self):
        with bslice.Recycler(MIB) as recycler:
            for freeze in False, True:
                with recycler.get(MIB) as first:
                    first += b"old"
                    array = numpy.ndarray(3, numpy.uint8, first)
                    if freeze:
                        first.freeze().close()
                with recycler.get(MIB) as second:
                    second += b"new"
                    array[:] = 1
                    self.assertEqual(second, b"new")

    def test_waits(self):
        with bslice.Recycler(MIB) as recycler:
            held = frozen(recycler, b"held")
            with signal_soon(signal.default_int_handler), self.assertRaises(KeyboardInterrupt):
                recycler.get(MIB, timeout=None)
            threading.Timer(0.05, held.close).start()
            self.assertEqual(recycler.get(MIB, timeout=None).capacity, MIB)

    def test_gives_a_slice_as_large_as_its_bound(self):
        self.assertGreaterEqual(bslice.Recycler(1_000_000).get(1_000_000).capacity, 1_000_000)

    def test_refuses(self):
        self.assertRaises(ValueError, bslice.Recycler, 1)
        self.assertRaisesRegex(OverflowError, "bound", bslice.Recycler(MIB).get, MIB + 1)
