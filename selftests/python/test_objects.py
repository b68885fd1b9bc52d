# SPDX-License-Identifier: GPL-2.0-only
"""How bslice.multiprocessing carries an object's buffers, and what that holds."""

import copyreg
import errno
import multiprocessing
import os
import pickle
from multiprocessing.reduction import ForkingPickler
from pathlib import Path
from typing import Any

import numpy

import bslice
import bslice.multiprocessing as mp
from jobs import Blob, blob
from limits import open_descriptors, spare_descriptors
from support import MIB, Case, counter, no_free_descriptor


def mapping_of(data: Any) -> tuple[str, str]:
    """The inode, which for bslice is the array's identity, and the name."""
    address = numpy.frombuffer(data, "u1").ctypes.data
    for line in Path("/proc/self/maps").read_text().splitlines():
        span, _, _, _, inode, *name = line.split()
        start, end = (int(part, 16) for part in span.split("-"))
        if start <= address < end:
            return inode, " ".join(name)
    raise LookupError


class Unusual:
    pass


class ObjectTest(Case):
    def setUp(self) -> None:
        super().setUp()
        self.rx, self.tx = mp.Pipe(duplex=False)
        self.addCleanup(self.rx.close)
        self.addCleanup(self.tx.close)

    def carry(self, obj: Any) -> Any:
        self.tx.send(obj)
        return self.rx.recv()

    def test_arrays_are_aligned_and_as_writable_as_pickle_gives_them(self) -> None:
        sent = [numpy.arange(size, dtype="u1") for size in (16_385, 20_001, 70_003, MIB + 1)]
        sent += [numpy.frombuffer(array.tobytes(), "u1") for array in sent]
        sent.append(numpy.asfortranarray(numpy.arange(90_000).reshape(300, 300)))
        expected = pickle.loads(pickle.dumps(sent, 5))
        for array, model in zip(self.carry({"in": [sent]})["in"][0], expected, strict=True):
            self.assertTrue(numpy.array_equal(array, model))
            self.assertEqual(array.strides, model.strides)
            self.assertEqual(array.flags.writeable, model.flags.writeable)
            self.assertEqual(array.ctypes.data % 64, 0)

    def test_other_objects_of_each_size(self) -> None:
        for size in 0, 2047, 65_536, 98_290, 98_304, 200_000:
            data = b"abcdefg" * (size // 7) + bytes(size % 7)
            for obj in data, bytearray(data), ["é" * size, data]:
                self.assertEqual(self.carry(obj), obj)
            self.tx.send_bytes(data)
            self.assertEqual(self.rx.recv_bytes(), data)

    def test_more_buffers_than_a_datagram_can_list(self) -> None:
        sent = [blob(n, 16 << 10) for n in range(1000)]
        self.assertEqual(self.carry(sent), sent)

    def test_send_and_recv_bytes_mix(self) -> None:
        self.tx.send(blob(1))
        self.assertEqual(pickle.loads(self.rx.recv_bytes()), blob(1))
        self.tx.send_bytes(pickle.dumps(blob(2), 5))
        self.assertEqual(self.rx.recv(), blob(2))

    def test_a_write_is_private(self) -> None:
        sent = blob(1)
        self.tx.send(sent)
        sent.data[0] = 2
        got = self.rx.recv()
        self.assertEqual(got, blob(1))
        got.data[1] = 3
        self.join(self.start(got.data.__setitem__, 2, 4))
        self.assertEqual((bytes(sent.data[:3]), bytes(got.data[:3])), (b"\2\1\1", b"\1\3\1"))
        self.assertEqual(self.carry(got), got)

    def test_memory_is_used_again_but_not_while_it_is_kept(self) -> None:
        kept = self.carry(blob(1))
        self.assertRegex(mapping_of(kept.data)[1], "bslice|slice|string")
        before = counter("arrays")
        for byte in range(2, 7):
            self.assertEqual(self.carry(blob(byte)), blob(byte))
        self.assertEqual(counter("arrays"), before + 1)
        self.assertEqual(kept, blob(1))

    def test_keeping_one_buffer_keeps_no_large_other(self) -> None:
        before = counter("bytes")
        kept = self.carry([blob(1), blob(2, MIB), bytes(MIB)])[0]
        self.tx.close()
        self.assertEqual((kept, counter("bytes") - before < MIB), (blob(1), True))

    def test_what_is_bslices_already_is_not_copied(self) -> None:
        data = bytes(range(256)) * 1200 + b"end"
        tx, rx = bslice.channel(binary=True)
        tx.send(bslice.String(data))
        for owner in bslice.String(data), self.carry(bslice.Bytes(data)), rx.recv():
            got = self.carry(Blob(memoryview(owner)[4160:]))
            self.assertEqual(got, Blob(data[4160:]))
            self.assertEqual(mapping_of(got.data)[0], mapping_of(memoryview(owner)[4160:])[0])
            unaligned = self.carry(numpy.frombuffer(owner, "u1", offset=1))
            self.assertEqual((unaligned.tobytes(), unaligned.ctypes.data % 64), (data[1:], 0))

    def test_a_slice_under_a_buffer_is_copied(self) -> None:
        data = bslice.Slice(200_000)
        got = self.carry(Blob(data))
        data[0] = 1
        self.assertEqual(got.data[0], 0)

    def test_kept_results_hold_no_descriptor(self) -> None:
        with spare_descriptors(20):
            kept = [self.carry(blob(n)) for n in range(40)]
        self.tx.close()
        before = open_descriptors()
        self.assertEqual(kept, [blob(n) for n in range(40)])
        del kept
        self.assertEqual(open_descriptors(), before)

    def test_no_descriptor_is_an_error_for_one_message(self) -> None:
        self.tx.send(blob(1))
        self.tx.send("next")
        with no_free_descriptor():
            self.assertRaisesRegex(OSError, f"Errno {errno.EMFILE}", self.rx.recv)
            self.assertEqual(self.rx.recv(), "next")

    def test_what_cannot_be_mapped_is_read(self) -> None:
        data = bytes(range(256)) * 100
        self.tx.send(Blob(bslice.Bytes(data)))
        # One is left for the message, and none for the library's own.
        last = os.dup(0)
        with no_free_descriptor():
            os.close(last)
            got = self.rx.recv()
        self.assertEqual(got, Blob(data))
        self.assertEqual(mapping_of(got.data)[0], "0")

    def test_at_the_modules_limit_it_copies(self) -> None:
        limit = Path("/sys/module/bslice/parameters/total_limit")
        self.addCleanup(limit.write_text, limit.read_text())
        limit.write_text(str(counter("bytes") + 300_000))
        kept = [self.carry(blob(n)) for n in range(4)]
        self.assertEqual(kept, [blob(n) for n in range(4)])
        self.assertEqual(["memfd" in mapping_of(kept[n].data)[1] for n in (0, 3)], [False, True])
        self.assertEqual(self.carry(bslice.Bytes(bytes(MIB))), bytes(MIB))

    def test_bslices_own_objects_go_by_descriptor(self) -> None:
        data, (tx, rx) = bslice.Slice(b"abc"), bslice.channel()
        strings = [bslice.String(f"{n:5000}") for n in range(18)]
        theirs, sender, got = self.carry((data, tx, strings))
        theirs[0] = ord("x")
        sender.send("through")
        self.assertEqual((data, str(rx.recv(0)), got), (b"xbc", "through", strings))
        self.assertEqual([string.id for string in got], [string.id for string in strings])

    def test_reducers_that_are_registered_later(self) -> None:
        self.assertIsInstance(self.carry(Unusual()), Unusual)
        self.addCleanup(copyreg.dispatch_table.pop, Unusual)
        copyreg.pickle(Unusual, lambda _: (str, ("copyreg",)))
        self.assertEqual(self.carry(Unusual()), "copyreg")
        self.addCleanup(ForkingPickler._extra_reducers.pop, Unusual)
        ForkingPickler.register(Unusual, lambda _: (str, ("forking",)))
        self.assertEqual(self.carry(Unusual()), "forking")

    def test_what_was_sent_comes_before_end_of_file(self) -> None:
        ours, theirs = mp.Pipe()
        with ours:
            with theirs:
                ours.send("never read")
                theirs.send(blob(1))
            self.assertEqual(ours.recv(), blob(1))
            self.assertRaises(EOFError, ours.recv)
            self.assertRaises(BrokenPipeError, ours.send, 1)

    def test_the_standard_package_is_as_it_was(self) -> None:
        self.assertEqual(mp.__all__, multiprocessing.__all__)
        differ = {n for n in mp.__all__ if getattr(mp, n) is not getattr(multiprocessing, n)}
        self.assertEqual(differ, {*"Queue SimpleQueue JoinableQueue Pipe Pool get_context".split()})
        self.assertEqual(type(multiprocessing.SimpleQueue()).__module__, "multiprocessing.queues")
        self.assertEqual(mp.shared_memory.__name__, "multiprocessing.shared_memory")

    def test_a_pickle_that_fails_leaves_nothing_for_the_next(self) -> None:
        for first in "short", bytes(100_000), blob(1), bslice.Slice(1):
            self.assertRaises(TypeError, self.tx.send, [first, "again", (n for n in ())])
            self.assertEqual(self.carry(["again", "again"]), ["again", "again"])
