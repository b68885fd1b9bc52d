# SPDX-License-Identifier: GPL-2.0-only
"""Lanes, a channel's options, and taking over from a dead receiver."""

import asyncio
import errno
import mmap
import os
import signal

import bslice
import workers
from support import FORK, PAGE, Case, outcome
from test_channel import fill


def stalled_lane():
    """Nothing is moved from a lane while the ring has a message."""
    tx, rx = bslice.channel(PAGE)
    tx.send("first")
    tx.open_lane(capacity=4 * PAGE)
    return tx, rx


def receive_all_and_release_none(rx):
    """Leave the cursor as a C program does that dies with a batch."""
    with mmap.mmap(rx.fileno(), PAGE) as cursor:
        cursor[256:264] = cursor[0:8]


class LaneTest(Case):
    def test_order_and_errors(self):
        tx, rx = bslice.channel(valid_only=True, max_len=1 << 16)
        tx.open_lane()
        texts = ["", "é世", "é" * 1000, "x" * 40_000, "last"]
        for tag, text in enumerate(texts):
            tx.send(text, tag)
            self.assertRaises(UnicodeDecodeError, tx.send, b"a\xff")
            self.assertRaises(ValueError, tx.send, bytes((1 << 16) + 1))
        tx.close()
        expected = [(tag, text, len(text)) for tag, text in enumerate(texts)]
        self.assertEqual([(m.tag, str(m), m.runes) for m in rx], expected)
        self.assertRaisesRegex(ValueError, "closed", tx.open_lane)

    def test_bad_capacity(self):
        tx, _rx = bslice.channel()
        self.assertRaises(ValueError, tx.open_lane, -1)
        self.assertRaisesRegex(OverflowError, "4 MiB", tx.open_lane, (4 << 20) + 1)

    def test_send_async_waits_for_a_full_lane(self):
        async def main():
            tx, rx = stalled_lane()
            queued = fill(tx)
            self.assertEqual(queued, 4 * PAGE // 128)
            self.assertRaisesRegex(TimeoutError, "lane is full", tx.send, bytes(100), timeout=0.01)
            with self.assertRaises(asyncio.TimeoutError):
                await asyncio.wait_for(tx.send_async(bytes(100), 9), 0.01)

            async def send():
                with tx:
                    for tag in range(1, 200):
                        await tx.send_async(bytes(100), tag)

            task = asyncio.create_task(send())
            self.assertEqual([m.tag async for m in rx], [0] * (queued + 1) + [*range(1, 200)])
            await task

        asyncio.run(main())

    def test_a_killed_child_with_its_own_lane(self):
        def child():
            tx.send("by call")
            tx.open_lane()
            tx.send("by lane")
            workers.die()

        tx, rx = stalled_lane()
        tx.send("parent")
        self.join(self.start(child), -signal.SIGKILL)
        tx.close()
        self.assertEqual(list(map(str, rx)), ["first", "parent", "by call", "by lane"])


class OptionTest(Case):
    def test_max_held(self):
        tx, rx = bslice.channel(PAGE, max_held=8 * PAGE)
        for _ in range(2):
            tx.send(bytes(4 * PAGE), timeout=0)
        self.assertRaises(TimeoutError, tx.send, bytes(4 * PAGE), timeout=0)

        async def main():
            task = asyncio.create_task(tx.send_async(bytes(16 * PAGE)))
            await asyncio.sleep(0.01)
            self.assertFalse(task.done())
            self.assertEqual([len(await rx.recv_async()) // PAGE for _ in range(3)], [4, 4, 16])
            await task

        asyncio.run(main())

    def test_byte_stream(self):
        tx, rx = bslice.channel(byte_stream=True)
        for text in "one ", "", "two":
            tx.send(text)
        self.assertEqual([os.read(rx.fileno(), 5) for _ in range(2)], [b"one t", b"wo"])

    def test_ranges(self):
        for spin in 0, 0.001:
            bslice.channel(spin=spin)
        for bad in {"spin": -1}, {"spin": 0.002}, {"max_held": 0}, {"max_held": -1}:
            self.assertRaises(ValueError, bslice.channel, **bad)


class TakeoverTest(Case):
    def wedged(self):
        tx, rx = bslice.channel(PAGE)
        queued = fill(tx)
        receive_all_and_release_none(rx)
        return tx, rx, queued

    def check_it_goes(self, tx, rx):
        self.assertIs(outcome(rx.recv, 0), TimeoutError)
        tx.send(bytes(100), 1, timeout=0)
        self.assertEqual(rx.recv(0).tag, 1)

    def test_from_fd(self):
        tx, rx, _ = self.wedged()
        self.check_it_goes(tx, bslice.Receiver.from_fd(rx))

    def test_again(self):
        tx, rx, queued = self.wedged()
        bslice.Receiver.from_fd(rx.fileno(), again=True).close()
        heir = bslice.Receiver.from_fd(rx)
        self.assertEqual([len(heir.recv(0)) for _ in range(queued)], [100] * queued)
        self.check_it_goes(tx, heir)

    def test_fork(self):
        tx, rx, _ = self.wedged()
        self.join(self.start(self.check_it_goes, tx, rx))

    def test_pickle(self):
        ours, theirs = FORK.Pipe()
        tx, rx, _ = self.wedged()
        with ours, theirs:
            ours.send(rx)
            self.check_it_goes(tx, theirs.recv())

    def test_two_receivers(self):
        tx, rx = bslice.channel()
        tx.send("theirs")
        receive_all_and_release_none(rx)
        tx.send("ours")
        with self.assertRaisesRegex(OSError, "another process is receiving") as caught:
            rx.recv(0)
        self.assertEqual(caught.exception.errno, errno.EBUSY)
        self.assertEqual(str(rx.recv(0)), "ours")
