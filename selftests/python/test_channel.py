# SPDX-License-Identifier: GPL-2.0-only
"""Channels, with threads, signals and asyncio."""

import asyncio
import errno
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import bslice
from limits import open_descriptors
from support import MIB, PAGE, Case, no_free_descriptor, outcome, signal_soon


def fill(tx):
    count = 0
    while outcome(tx.send, b"x" * 100, 0, 0) is not TimeoutError:
        count += 1
    return count


class ChannelTest(Case):
    def test_messages(self):
        for binary in False, True:
            tx, rx = bslice.channel(binary=binary)
            for data in b"", "é世".encode(), b"a\xffb", "é".encode() * 50_000, b"big" * MIB:
                string = bslice.String(data)
                for source in data, string, bslice.Slice(data):
                    tx.send(source, tag=2**64 - 1)
                    message = rx.recv()
                    self.assertEqual((message.tag, len(message)), (2**64 - 1, len(data)))
                    self.assertTrue(bytes(message) == data and memoryview(message).readonly)
                    for fact in "runes", "valid", "first_invalid", "kind":
                        self.assertEqual(getattr(message, fact), getattr(string, fact))
                self.assertEqual(str(message), str(string))

    def test_badges_and_end_of_file(self):
        tx, rx = bslice.channel()
        with tx, rx.sender(badge=7) as other:
            tx.send("a")
            other.send("b", 3)
        self.assertEqual([(m.decode(), m.tag, m.badge) for m in rx], [("a", 0, 0), ("b", 3, 7)])
        self.assertRaises(EOFError, rx.recv)

    def test_names(self):
        for end in bslice.channel():
            end.set_name("logs")
            self.assertRegex(os.readlink(f"/proc/self/fd/{end.fileno()}"), r":logs\b")
            for bad in "a b", "n" * 32:
                self.assertRaisesRegex(ValueError, "up to 31", end.set_name, bad)

    def test_a_timeout_names_its_cause(self):
        tx, rx = bslice.channel(PAGE)
        for timeout in 0, 0.01:
            self.assertRaisesRegex(TimeoutError, "no message", rx.recv, timeout)
        fill(tx)
        for timeout in 0, 0.01:
            self.assertRaisesRegex(TimeoutError, "full", tx.send, b"x" * 100, timeout=timeout)

    def test_a_large_string_goes_by_reference(self):
        tx, rx = bslice.channel()
        string = bslice.String(b"x" * MIB)
        tx.send(string)
        tx.send(rx.recv())
        self.assertEqual(bslice.String(rx.recv()).id, string.id)

    def test_kept_messages_neither_change_nor_stall(self):
        tx, rx = bslice.channel(PAGE)
        sent = [bytes([n]) * (PAGE // 4 if n % 10 else 2 * PAGE) for n in range(100)]
        views = []
        for data in sent:
            tx.send(data, timeout=0)
            views.append(memoryview(rx.recv(0)))
        rx.close()
        self.assertEqual(list(map(bytes, views)), sent)

    def test_refusals(self):
        tx, rx = bslice.channel(max_len=5, valid_only=True)
        with self.assertRaises(UnicodeDecodeError) as caught:
            tx.send(b"ab\xff")
        self.assertEqual(caught.exception.start, 2)
        self.assertRaises(ValueError, tx.send, "123456")
        self.assertRaises(TypeError, tx.send, 1)
        self.assertRaises(OverflowError, tx.send, "", tag=-1)
        self.assertRaises(ValueError, rx.recv, -1)
        self.assertRaises(TimeoutError, rx.recv, 0)
        self.assertRaises(TypeError, bslice.Sender.from_fd, rx)
        rx.close()
        self.assertRaises(BrokenPipeError, tx.send, "")
        tx.close()
        for use in rx.recv, rx.sender, rx.fileno, tx.share, lambda: tx.send(""):
            self.assertRaisesRegex(ValueError, "closed", use)
        self.assertRaises(ValueError, bslice.channel, valid_only=True, binary=True)
        self.assertRaises(OverflowError, bslice.channel, 1 << 31)

    def test_a_message_stays_when_there_is_no_descriptor(self):
        tx, rx = bslice.channel(PAGE)
        for tag in range(3):
            tx.send(bytes(PAGE), tag)
        for then, tag in (lambda: None, 0), (rx.discard, 2):
            with no_free_descriptor(), self.assertRaises(OSError) as caught:
                rx.recv()
            self.assertEqual(caught.exception.errno, errno.EMFILE)
            then()
            self.assertEqual((message := rx.recv()).tag, tag)

    def test_a_short_attachment_needs_nothing_of_the_module_once_received(self):
        tx, rx = bslice.channel(PAGE)
        before = open_descriptors()
        tx.send(b"a" * 3000)  # too long for this ring
        message = rx.recv()
        self.assertEqual((bytes(message), open_descriptors()), (b"a" * 3000, before))

    def test_timeouts_and_signals(self):
        tx, rx = bslice.channel(PAGE)
        full, its_receiver = bslice.channel(PAGE)
        fill(full)
        for wait in rx.recv, lambda timeout: full.send(b"x" * 100, timeout=timeout):
            self.assertRaises(TimeoutError, wait, 0.02)
            with signal_soon(signal.default_int_handler), self.assertRaises(KeyboardInterrupt):
                wait(None)
        with signal_soon(lambda *_: tx.send("from the handler")):
            self.assertEqual(str(rx.recv()), "from the handler")
        with signal_soon(lambda *_: rx.close()):
            self.assertRaisesRegex(ValueError, "closed", rx.recv)

    def test_threads_share_both_ends(self):
        tx, rx = bslice.channel(MIB // 4)

        def send(first):
            for tag in range(first, first + 100):
                tx.send(bytes([tag]) * (100 if tag % 5 else 70_000), tag)

        def receive():
            return [m.tag for m in rx if bytes(m) == bytes([m.tag]) * len(m)]

        with ThreadPoolExecutor(4) as threads:
            received = [threads.submit(receive) for _ in range(2)]
            with tx:
                list(threads.map(send, [0, 100]))
        self.assertEqual(sorted(sum((r.result() for r in received), [])), list(range(200)))

    def test_close_while_another_thread_waits(self):
        tx, rx = bslice.channel()
        ended = []
        thread = threading.Thread(target=lambda: ended.append(outcome(rx.recv)))
        thread.start()
        thread.join(0.1)
        rx.close()
        tx.close()
        thread.join()
        self.assertEqual(ended, [ValueError])


class AsyncioTest(Case):
    def test_tasks_share_both_ends(self):
        tx, rx = bslice.channel(PAGE)

        async def send(first):
            for tag in range(first, first + 40):
                await tx.send_async(b"x" * 500, tag)

        async def receive():
            return [message.tag async for message in rx]

        async def main():
            received = asyncio.gather(receive(), receive())
            with tx:
                await asyncio.gather(send(0), send(40))
            return sum(await received, [])

        self.assertEqual(sorted(asyncio.run(main())), list(range(80)))

    def test_cancelling_and_closing(self):
        tx, rx = bslice.channel(PAGE)

        async def main():
            with self.assertRaises(asyncio.TimeoutError):
                await asyncio.wait_for(rx.recv_async(), 0.01)
            count = fill(tx)
            with self.assertRaises(asyncio.TimeoutError):
                await asyncio.wait_for(tx.send_async(b"y" * 100), 0.01)
            self.assertEqual({bytes(await rx.recv_async()) for _ in range(count)}, {b"x" * 100})
            asyncio.get_running_loop().call_later(0.01, rx.close)
            with self.assertRaisesRegex(ValueError, "closed"):
                await rx.recv_async()

        asyncio.run(main())
