# SPDX-License-Identifier: GPL-2.0-only
"""A Pool goes on when workers die or descriptors run out. Each task ends."""

import errno
import os
import threading
from multiprocessing.pool import MaybeEncodingError
from multiprocessing.reduction import ForkingPickler

import bslice
import workers
from bslice import Slice
from limits import spare_descriptors
from support import FORK, Case

LONG = 5000
PATIENCE = 120


class Named(Slice):
    __slots__ = "name", "__dict__"


class Copied(Slice):
    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return bytes, (bytes(self),)


class KillsItsSender:
    """First in a result, it kills the worker before the rest is collected."""

    def __reduce__(self) -> tuple[object, tuple[int]]:
        return kill_once_unlocked, (os.getpid(),)


def kill_once_unlocked(pid: int) -> None:
    """A worker that dies with the lock of the results stops any Pool, whatever it returns."""
    with KillsItsSender.results_lock:
        workers.kill_and_wait(pid)


def doomed_result() -> tuple[object, ...]:
    return KillsItsSender(), workers.text(LONG), Slice(1)


def unpicklable_result() -> tuple[object, ...]:
    return workers.text(LONG), threading.Lock()


class PoolTest(Case):
    def test_results_outlive_a_worker_that_crashes_next(self) -> None:
        with FORK.Pool(1) as pool:
            results = []
            for size in 10, LONG, 10, LONG:
                results.append((size, pool.apply_async(workers.text, [size])))
                pool.apply_async(workers.die)
            for size, result in results:
                self.assertEqual(result.get(PATIENCE), "x" * size)

    def test_a_result_that_is_lost_fails_only_its_task(self) -> None:
        with FORK.Pool(1) as pool:
            KillsItsSender.results_lock = pool._outqueue._wlock
            self.assertRaises(ConnectionError, pool.apply_async(doomed_result).get, PATIENCE)
            self.assertEqual(pool.apply_async(workers.text, [LONG]).get(PATIENCE), "x" * LONG)

    def test_a_result_that_cannot_be_pickled_leaves_nothing(self) -> None:
        with FORK.Pool(1) as pool:
            before = self.live()
            self.assertRaises(MaybeEncodingError, pool.apply_async(unpicklable_result).get, PATIENCE)
            pool.apply_async(int).get(PATIENCE)
            self.check_nothing_left(before)

    def test_more_strings_than_descriptors(self) -> None:
        sizes = [10, LONG] * 50
        with spare_descriptors(50), FORK.Pool(1) as pool:
            for chunk in 1, 40:
                strings = pool.map_async(workers.text, sizes, chunk).get(PATIENCE)
                self.assertEqual(strings, ["x" * size for size in sizes])
                self.assertEqual(pool.map_async(len, strings, chunk).get(PATIENCE), sizes)
                del strings

    def test_more_slices_than_descriptors(self) -> None:
        with FORK.Pool(1) as pool:
            with spare_descriptors(20), self.assertRaises(OSError) as caught:
                pool.map_async(Slice, [1] * 30, 1).get(PATIENCE)
            self.assertEqual(caught.exception.errno, errno.EMFILE)
            del caught
            self.assertEqual(pool.apply_async(Slice, [1]).get(PATIENCE), b"\0")

    def test_a_worker_with_no_descriptor_for_its_argument(self) -> None:
        with FORK.Pool(1) as pool:
            pool.apply(workers.use_up_descriptors)
            error = pool.apply_async(len, [Slice(3)])
            self.assertRaisesRegex(OSError, f"Errno {errno.EMFILE}", error.get, PATIENCE)
            self.assertEqual(pool.apply_async(len, [Slice(3)]).get(PATIENCE), 3)

    def test_a_subclass_is_shared_and_keeps_its_attributes(self) -> None:
        data = Named(b"abc")
        data.name, data.other = "slot", "dict"
        with FORK.Pool(1) as pool:
            pool.apply(workers.fill, [data, ord("w")])
        self.assertEqual(data, b"www")
        copy = ForkingPickler.loads(ForkingPickler.dumps(data))
        self.assertEqual((type(copy), copy.name, copy.other), (Named, "slot", "dict"))
        self.assertIs(type(ForkingPickler.loads(ForkingPickler.dumps(Copied(1)))), bytes)

    def test_a_subclass_of_an_end_passes(self) -> None:
        tx, rx = bslice.channel()
        ForkingPickler.loads(ForkingPickler.dumps(OwnSender.from_fd(tx))).send("through")
        self.assertEqual(str(rx.recv(0)), "through")


class OwnSender(bslice.Sender):
    pass
