# SPDX-License-Identifier: GPL-2.0-only
"""What a server needs from a channel."""

import ctypes
import errno
import fcntl
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import bslice
from support import MIB, PAGE, Case, eventually, outcome

IOC_MAKE = 0xBE02


def seen_from_c(data):
    """The bytes of a buffer and the 65 after them, as an extension would read them."""
    view = (ctypes.c_void_p * 16)()  # A Py_buffer, which begins with its pointer.
    ctypes.pythonapi.PyObject_GetBuffer(ctypes.py_object(data), view, 0)
    try:
        return ctypes.string_at(view[0], len(bytes(data)) + 65)
    finally:
        ctypes.pythonapi.PyBuffer_Release(view)


def waiting(end):
    return "bslice-waiting:\t1" in Path(f"/proc/self/fdinfo/{end.fileno()}").read_text()


class ServerTest(Case):
    def test_padding(self):
        tx, rx = bslice.channel(4 * PAGE)
        whole = bslice.String(b"x" * 4 * PAGE)
        for size in 0, 7, 64, PAGE, 2 * PAGE - 64, 3 * PAGE - 64, 3 * PAGE - 1, 3 * PAGE:
            text = b"x" * size
            for data in bslice.String(text), whole[3:3 + size]:
                tx.send(data)
                for padded in data, rx.recv():
                    self.assertEqual(str(padded), text.decode())
                    self.assertTrue(seen_from_c(padded) == text + bytes(65), (size, padded))

    def test_dropping_later_messages_keeps_an_earlier_one(self):
        tx, rx = bslice.channel(PAGE)
        for size in 100, 3 * PAGE:
            tx.send(b"a" * size)
            first = memoryview(rx.recv())
            for _ in range(50):
                tx.send(b"b" * size, timeout=0)
                rx.recv()
            self.assertEqual(first, b"a" * size)

    def test_notices(self):
        tx, rx = bslice.channel(notices=True)
        with tx, rx.sender(7) as other:
            other.send("")
        got = list(rx)
        self.assertEqual([(m.badge, m.gone, bytes(m)) for m in got],
                         [(7, False, b""), (7, True, b""), (0, True, b"")])
        self.assertIn("badge 7 has gone", repr(got[1]))

    def test_cut_off(self):
        tx, rx = bslice.channel(PAGE)
        flooder = rx.sender(7)
        with ThreadPoolExecutor(1) as pool:
            flood = pool.submit(lambda: [flooder.send("flood") for _ in range(PAGE)])
            self.assertTrue(eventually(lambda: waiting(rx)))
            self.assertIs(rx.cut_off(7), True)
            self.assertRaises(BrokenPipeError, flood.result)
        self.assertIs(rx.cut_off(8), False)
        while outcome(rx.recv, 0) is not TimeoutError:
            pass
        tx.send("quiet")
        self.assertEqual(str(rx.recv()), "quiet")
        rx.close()
        self.assertRaises(ValueError, rx.cut_off, 7)

    def test_send_only(self):
        _, rx = bslice.channel()
        tx = bslice.Sender.from_fd(rx.sender(5, send_only=True))
        for size in 5, MIB:
            tx.send(b"x" * size)
            message = rx.recv()
            self.assertEqual((message.badge, len(message)), (5, size))
        with self.assertRaises(OSError) as refusal:
            fcntl.ioctl(tx, IOC_MAKE, struct.pack("IIQQ", 24, 0, 0, MIB))
        self.assertEqual(refusal.exception.errno, errno.EACCES)
