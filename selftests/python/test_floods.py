# SPDX-License-Identifier: GPL-2.0-only
"""What a peer that floods or stalls does to the program around a channel."""

import asyncio
import collections
import ctypes
import itertools
import os
import signal
import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

import uvloop

import bslice
from limits import spare_descriptors
from support import PAGE, Case
from test_channel import fill


class CountingSender(bslice.Sender):
    attempts = 0

    def send(self, *args: Any, **kwargs: Any) -> None:
        self.attempts += 1
        super().send(*args, **kwargs)


class LoopTest(Case):
    new_loop = staticmethod(asyncio.new_event_loop)

    def run_loop(self, main: Coroutine[Any, Any, None]) -> None:
        loop = self.new_loop()
        try:
            loop.run_until_complete(asyncio.wait_for(main, 120))
        finally:
            loop.close()

    def check_timers_run(self, step: Callable[[], Awaitable[object]]) -> None:
        """The step never has to wait, as when the peer is faster than the loop."""

        async def main() -> None:
            fired: list[None] = []
            asyncio.get_running_loop().call_later(0.01, fired.append, None)
            for _ in range(200):
                await step()
                time.sleep(0.001)
                if fired:
                    return
            self.fail("the timer did not run")

        self.run_loop(main())

    def test_timers_run_while_no_task_has_to_wait(self) -> None:
        tx, rx = bslice.channel()
        for _ in range(200):
            tx.send("waiting")
        self.check_timers_run(rx.__anext__)
        self.check_timers_run(lambda: tx.send_async("fits"))

    def test_many_tasks_wait_in_order_on_one_descriptor(self) -> None:
        first, rx = bslice.channel(PAGE)
        tx, count = CountingSender.from_fd(first), 100

        async def main() -> None:
            with spare_descriptors(4):
                sends = [asyncio.create_task(tx.send_async(bytes(1500), n)) for n in range(count)]
                await asyncio.sleep(0.01)
                sends.pop(50).cancel()
                received = await asyncio.gather(*(rx.recv_async() for _ in sends))
                await asyncio.gather(*sends)
            self.assertEqual([m.tag for m in received], [n for n in range(count) if n != 50])

        self.run_loop(main())
        self.assertLess(tx.attempts, 3 * count)

    def test_waiting_leaves_the_end_blocking_and_closable(self) -> None:
        tx, rx = bslice.channel(PAGE)

        async def main() -> None:
            count = fill(tx)
            sends = [asyncio.create_task(tx.send_async(b"x" * 100)) for _ in range(3)]
            await asyncio.sleep(0.05)
            self.assertTrue(os.get_blocking(tx.fileno()))
            start = time.monotonic()
            self.assertRaises(TimeoutError, tx.send, b"x" * 100, timeout=0.05)
            self.assertGreaterEqual(time.monotonic() - start, 0.05)

            self.start(lambda: tx.close() or time.sleep(600))
            tx.close()
            for error in await asyncio.gather(*sends, return_exceptions=True):
                self.assertRegex(repr(error), "ValueError.*closed")
            self.assertEqual(len([m async for m in rx]), count)

        self.run_loop(main())

    def test_a_killed_peer_ends_every_wait(self) -> None:
        async def outcomes(wait: Callable[[], Awaitable[object]], theirs: Any) -> set[type]:
            peer = self.start(time.sleep, 600)
            theirs.close()
            asyncio.get_running_loop().call_later(0.05, peer.kill)
            waits = [wait() for _ in range(5)]
            return set(map(type, await asyncio.gather(*waits, return_exceptions=True)))

        async def main() -> None:
            tx, rx = bslice.channel(PAGE)
            self.assertEqual(await outcomes(rx.recv_async, tx), {EOFError})
            tx, rx = bslice.channel(PAGE)
            fill(tx)
            ended = await outcomes(lambda: tx.send_async(b"x" * 100), rx)
            self.assertEqual(ended, {BrokenPipeError})

        self.run_loop(main())


class UvloopTest(LoopTest):
    new_loop = staticmethod(uvloop.new_event_loop)


class LoopInCTest(Case):
    def test_ctrl_c_ends_it_while_messages_wait(self) -> None:
        tx, rx = bslice.channel()
        with tx:
            for _ in range(10):
                tx.send("")

        # pthread_kill() and raise_signal() would run the handler themselves.
        raises = map(ctypes.CDLL(None)["raise"], itertools.repeat(int(signal.SIGUSR1)))
        old = signal.signal(signal.SIGUSR1, signal.default_int_handler)
        self.addCleanup(signal.signal, signal.SIGUSR1, old)
        with self.assertRaises(KeyboardInterrupt):
            collections.deque(zip(rx, raises), 0)
        self.assertEqual(len(list(rx)), 9)
