# SPDX-License-Identifier: GPL-2.0-only
"""Slice, against bytearray."""

import ctypes
import io
import mmap
import operator
import pickle
import random
import resource
import threading
from pathlib import Path

import numpy

import bslice
from bslice import Slice, String
from support import MIB, PAGE, Case, counter, outcome


def bare_array(buffer):
    """An array that keeps the pointer, though it has released its export."""
    return numpy.ndarray(memoryview(buffer).nbytes, numpy.uint8, buffer)


def draw_call(rng):
    def index():
        return rng.randint(-12, 12)

    data = bytes(rng.choices(b"ab ", k=rng.choice([0, 1, 1, 2, 5])))
    byte = rng.choice([97, 98, 0, 255, 256, -1])
    bounds = rng.choice([None, index()]), rng.choice([None, index()])
    key = slice(*bounds, rng.choice([None, None, 1, 2, -1, -3]))
    return rng.choice(
        [
            ("__getitem__", index()),
            ("__getitem__", key),
            ("__setitem__", index(), 98),
            ("__setitem__", key, data),
            ("__setitem__", key, list(data)),
            ("__delitem__", index()),
            ("__delitem__", key),
            ("__iadd__", data),
            ("__add__", data),
            ("__imul__", rng.randint(0, 2)),
            ("__contains__", rng.choice([byte, data])),
            (rng.choice(["__eq__", "__ne__", "__lt__", "__ge__"]), data),
            ("append", byte),
            ("extend", rng.choice([data, list(data), "text", 3])),
            ("insert", index(), byte),
            ("pop", index()),
            ("remove", byte),
            (rng.choice(["find", "index", "rfind", "count", "startswith"]), data, *bounds),
            (rng.choice(["reverse", "copy", "split", "strip", "hex", "decode", "upper"]),),
        ]
    )


class SliceTest(Case):
    def test_random_calls_agree_with_bytearray(self):
        rng = random.Random(1)
        ours, model = Slice(), bytearray()
        for _ in range(1500):
            name, *args = draw_call(rng)
            context = bytes(model), name, args
            expected = outcome(getattr(model, name), *args)
            self.assertEqual(outcome(getattr(ours, name), *args), expected, context)
            self.assertEqual(bytes(ours), model, context)

    def test_making(self):
        for source in 0, 5, b"abc", [1, 2], range(3), memoryview(b"abcd")[::2], -1, "a", [256], 1.5:
            self.assertEqual(outcome(Slice, source), outcome(bytearray, source), source)
        self.assertEqual(Slice(String("é"), capacity=100).capacity, 100)
        self.assertEqual(list(pickle.loads(pickle.dumps(Slice(b"ab")))), [97, 98])
        self.assertRaises(TypeError, hash, Slice())

    def test_a_numpy_integer_is_an_integer(self):
        for source in numpy.int64(4096), numpy.uint8(3), numpy.int8(-1), numpy.arange(2):
            self.assertEqual(outcome(Slice, source), outcome(bytearray, source), source)
        self.assertIn(numpy.int64(97), Slice(b"a"))

    def test_a_null_view_is_refused(self):
        tx, rx = bslice.channel()
        tx.send("a")
        for source in Slice(1), String("a"), String("a" * MIB), rx.recv():
            with self.assertRaises(BufferError):
                ctypes.pythonapi.PyObject_GetBuffer(ctypes.py_object(source), None, 0)

    def test_grows_and_zeroes(self):
        data = Slice(b"abc")
        data.extend(data)
        data += b"x" * MIB
        self.assertEqual(data, b"abcabc" + b"x" * MIB)
        data.resize(2)
        data.resize(5)
        self.assertEqual(data, b"ab\0\0\0")
        self.assertEqual(io.BytesIO(b"hello").readinto(data), 5)
        self.assertEqual(data, b"hello")

    def test_windows(self):
        whole = Slice(b"0123456789" * PAGE)
        window = whole.window(PAGE + 1, -3)
        window[0] = 120
        self.assertEqual(whole[PAGE + 1], 120)
        self.assertRaises(BufferError, window.append, 0)
        self.assertRaises(TypeError, whole.window(readonly=True).append, 0)
        self.assertTrue(memoryview(whole.window(readonly=True).window()).readonly)

    def test_assignment_from_an_overlapping_window(self):
        data = random.Random(2).randbytes(3 * PAGE)
        for wrap in memoryview, lambda window: window:
            whole = Slice(data)
            whole[100:] = wrap(whole.window(0, -100))
            self.assertEqual(whole, data[:100] + data[:-100])

    def test_a_window_that_may_not_be_mapped(self):
        whole = Slice(b"0123456789")
        window = whole.window(2, 8, edges=False)
        self.assertRaisesRegex(BufferError, "edges", memoryview, window)
        window[1:3] = b"xy"
        window[-1] = 122
        self.assertEqual(whole, b"012xy56z89")
        self.assertEqual((window, window[1], window[::-2]), (b"2xy56z", 120, b"z5x"))
        self.assertEqual((String(window), window.find(b"5")), ("2xy56z", 3))

    def test_numpy_shares_an_unaligned_window(self):
        whole = Slice(3 * PAGE)
        window = whole.window(5, 5 + 2 * PAGE)
        array = numpy.frombuffer(window, numpy.uint8)
        array[:] = 7
        self.assertEqual(whole, bytes(5) + b"\7" * 2 * PAGE + bytes(PAGE - 5))
        self.assertRaises(BufferError, window.close)
        del array
        window.close()
        frozen = numpy.frombuffer(whole.freeze().window(5, 9), numpy.uint8)
        self.assertEqual((frozen.tolist(), frozen.flags.writeable), ([7] * 4, False))
        self.assertEqual(Slice(numpy.arange(3, dtype="<u2")), b"\0\0\1\0\2\0")

    def test_an_array_that_holds_no_export_outlives_closing_and_growth(self):
        for change in Slice.close, lambda data: data.extend(bytes(MIB)):
            before = counter("arrays")
            data = Slice(b"a" * PAGE)
            array = bare_array(data)
            change(data)
            self.assertEqual(counter("arrays") - before, 0 if data.closed else 1)
            self.assertFalse(array.any())
            array[:] = 1
            self.assertTrue(data.closed or data[:PAGE] == b"a" * PAGE)
            del data, array
        for string in String(b"ab"), String(b"a" * MIB).window(1, -1):
            array = bare_array(string)
            string.close()
            self.assertFalse(array.any())

    def test_such_an_array_cannot_write_what_is_frozen(self):
        data = Slice(b"aaa")
        array = bare_array(data)
        with data.window():
            self.assertRaises(BufferError, data.freeze)
        array[0] = ord("b")
        string = data.freeze()
        self.assertFalse(array.any())
        array[:] = 2
        self.assertEqual(data, b"baa")
        data.close()
        array[:] = 1
        self.assertEqual(string, "baa")

    def test_such_an_array_can_extend_its_own_slice(self):
        for wrap in (lambda array: array), (lambda array: array[:]), memoryview:
            data = Slice(b"a" * PAGE)
            data.extend(wrap(bare_array(data)))
            self.assertEqual(data, b"a" * 2 * PAGE)

    def test_a_closed_slice_does_not_use_up_the_data_limit(self):
        limits = resource.getrlimit(resource.RLIMIT_DATA)
        self.addCleanup(resource.setrlimit, resource.RLIMIT_DATA, limits)
        used = int(Path("/proc/self/statm").read_text().split()[5]) * PAGE
        resource.setrlimit(resource.RLIMIT_DATA, (used + 16 * MIB, limits[1]))
        with Slice(32 * MIB) as data:
            array = bare_array(data)
        self.assertEqual(array[-1], 0)
        mmap.mmap(-1, 8 * MIB, mmap.MAP_PRIVATE).close()

    def test_exported_addresses_go_with_the_object(self):
        def address_space():
            return int(Path("/proc/self/statm").read_text().split()[0]) * PAGE

        before = address_space()
        for close in [False, True] * 4:
            data = Slice(4 * MIB)
            memoryview(data).release()
            data.append(0)
            memoryview(data).release()
            if close:
                data.close()
        del data
        self.assertLess(address_space() - before, 4 * MIB)

    def test_an_export_holds_the_bytes_in_place(self):
        data = Slice(b"abc", capacity=100)
        changes = data.close, data.freeze, data.clear, data.pop, lambda: data.append(1)
        with memoryview(data) as view:
            for change in *changes, lambda: data.extend(bytes(MIB)):
                self.assertRaises(BufferError, change)
            data[0:2] = b"xy"
            self.assertEqual(view, b"xyc")
        data.close()
        for change in *changes[1:], lambda: len(data), lambda: data[0], data.share:
            self.assertRaisesRegex(ValueError, "closed", change)

    def test_an_argument_that_shrinks_the_slice(self):
        class Shrinks:
            def __index__(self):
                data.clear()
                return 2

        data = Slice(b"abc")
        self.assertRaises(IndexError, operator.getitem, data, Shrinks())
        data += b"abc"
        self.assertRaises(IndexError, operator.setitem, data, 2, Shrinks())

    def test_freeze(self):
        data = Slice("é".encode() * PAGE)
        with data.window(0, 2) as window:
            self.assertRaisesRegex(BufferError, "or_copy", data.freeze)
            copied = data.freeze(or_copy=True)
            window[:] = b"ab"
        arrays = counter("arrays")
        string = data.freeze()
        self.assertEqual(counter("arrays"), arrays)
        self.assertEqual((copied, string), ("é" * PAGE, "ab" + "é" * (PAGE - 1)))
        self.assertTrue(data.readonly and memoryview(data).readonly)
        self.assertRaises(TypeError, operator.setitem, data, 0, 1)
        self.assertEqual(data[:2], b"ab")

    def test_threads_take_turns_at_growing(self):
        data, size = Slice(), 100_000

        def grow(byte):
            for _ in range(8):
                data.extend(bytes([byte]) * size)

        threads = [threading.Thread(target=grow, args=[byte]) for byte in range(3)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        parts = [data[at : at + size] for at in range(0, len(data), size)]
        self.assertEqual(sorted(parts), [bytes([n // 8]) * size for n in range(24)])

    def test_a_long_call_lets_other_threads_run(self):
        data, refused = Slice(16 * MIB), threading.Event()

        def convert():
            for _ in range(50):
                if not refused.is_set():
                    String(data)

        # Only while String() is running has the slice a user to refuse this for.
        thread = threading.Thread(target=convert)
        thread.start()
        while thread.is_alive() and not refused.wait(0.001):
            if outcome(data.resize, len(data) - 1) is BufferError:
                refused.set()
        thread.join()
        self.assertTrue(refused.is_set())
