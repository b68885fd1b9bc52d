# SPDX-License-Identifier: GPL-2.0-only
"""String and Table, against str."""

import array
import codecs
import copy
import errno
import hashlib
import itertools
import operator
import os
import pickle
import re
import tempfile
from pathlib import Path

import bslice
from bslice import String
from support import MIB, PAGE, Case, counter, no_free_descriptor, outcome

TEXTS = ["", "a", "plain", "héllo", "a世界é", "a😀é世\0z", "é世😀x" * 700]
BAD = [b"\xff", b"a\xc3\xa9\xe2\x82", b"\xed\xa0\x80z", b"x" * 2000 + b"\xf0\x9f\x98"]

codecs.register_error("each_byte", lambda error: ("\ufffd", error.start + 1))


def kind(text):
    top = ord(max(text, default="a"))
    return "ascii" if top < 128 else "latin1" if top < 256 else "ucs2" if top < 65536 else "ucs4"


class StringTest(Case):
    def test_facts_and_conversions(self):
        for data in [text.encode() for text in TEXTS] + BAD:
            text, string = data.decode(errors="each_byte"), String(data)
            try:
                data.decode()
                first_invalid = None
            except UnicodeDecodeError as error:
                first_invalid = error.start
            self.assertEqual(
                (string.runes, string.valid, string.first_invalid, string.kind, string.nbytes),
                (len(text), first_invalid is None, first_invalid, kind(text), len(data)),
            )
            self.assertEqual((bytes(string), str(string), len(string)), (data, text, len(text)))
            self.assertEqual((list(string), bool(string)), (list(text), bool(text)))
            self.assertEqual(list(reversed(string)), list(reversed(text)))
            self.assertEqual(outcome(string.decode), outcome(data.decode))
            self.assertEqual(string.decode("latin1"), data.decode("latin1"))
            self.assertEqual(f"{string:>7}", f"{text:>7}")
            self.assertEqual(string.repair(), text)

    def test_indexes_and_slices_as_str(self):
        bounds = [None, -(10**30), -4, 0, 2, 10**30]
        for text in "plain", "a😀é世\0z":
            string = String(text)
            for key in [*range(-8, 8), 10**30, "0", 1.0]:
                self.assertEqual(outcome(string.__getitem__, key), outcome(text.__getitem__, key))
            for key in itertools.starmap(
                slice, itertools.product(bounds, bounds, [None, 2, -1, -3, 0, -(10**30)])
            ):
                self.assertEqual(outcome(string.__getitem__, key), outcome(text.__getitem__, key))
        self.assertEqual(String(TEXTS[-1])[1501:7:-13], TEXTS[-1][1501:7:-13])
        self.assertEqual(bytes(String(b"a\xffb")[1:]), b"\xffb")

    def test_compares_hashes_and_adds_as_str(self):
        operators = operator.eq, operator.ne, operator.lt, operator.ge, operator.add
        for a, b in itertools.product(TEXTS[:-1], repeat=2):
            for op in *operators, operator.contains:
                self.assertEqual(op(String(a), String(b)), op(a, b))
                self.assertEqual(op(String(a), b), op(a, b))
            for op in operators:
                self.assertEqual(op(a, String(b)), op(a, b))
        for text in TEXTS:
            self.assertEqual({text: 1}[String(text)], 1)
        self.assertEqual(String(b"\xe4\xb8") + b"\x96", "世")
        for other in "\ufffd", "\udcff", b"\xff", None:
            self.assertNotEqual(String(b"\xff"), other)

    def test_sources(self):
        source = bytearray(b"abcdef")
        string = String(source)
        source[0] = 0
        self.assertEqual(string, "abcdef")
        self.assertEqual(String(memoryview(b"abcdef")[::2]), "ace")
        self.assertEqual(bytes(String(array.array("H", [0x6161]))), b"aa")
        self.assertEqual(String(string).id, string.id)
        self.assertEqual(pickle.loads(pickle.dumps(string)), string)
        self.assertEqual(copy.deepcopy(string), string)
        self.assertEqual(repr(string), "bslice.String('abcdef')")
        self.assertRaises(TypeError, String, 5)
        self.assertRaises(TypeError, String, bslice.Table())
        self.assertRaises(TypeError, operator.add, string, 5)
        self.assertRaises(UnicodeEncodeError, String, "\ud800")

    def test_unaligned_window_is_seen_with_no_copy(self):
        data = bytes(range(251)) * 5000
        whole = String(data)
        arrays = counter("arrays")
        window = whole.window(PAGE + 3, -5)
        self.assertEqual(hashlib.md5(window).digest(), hashlib.md5(data[PAGE + 3 : -5]).digest())
        self.assertEqual(re.search(b"ABC", window).start(), data[PAGE + 3 :].find(b"ABC"))
        self.assertEqual(counter("arrays"), arrays)
        self.assertRaises(TypeError, memoryview(window).__setitem__, 0, 1)
        self.assertNotEqual(window.clone().id, window.id)

    def test_a_shared_part_does_not_grant_its_neighbours(self):
        fd = String("a" * 3 * PAGE).window(10, -10).share()
        self.addCleanup(os.close, fd)
        self.assertRegex(Path(f"/proc/self/fdinfo/{fd}").read_text(), r"rights:\s*none")
        self.assertEqual(bytes(String.from_fd(fd)), b"a" * (3 * PAGE - 20))

    def test_close(self):
        with String("é" * MIB) as string:
            with memoryview(string):
                self.assertRaises(BufferError, string.close)
            self.assertEqual(string.runes, MIB)
        string.close()
        self.assertTrue(string.closed)
        for use in len, bytes, str, hash, memoryview, String, list, String.decode, String.fileno:
            self.assertRaisesRegex(ValueError, "closed", use, string)
        self.assertIn("closed", repr(string))
        self.assertEqual(bytes(memoryview(String("outlives its name"))), b"outlives its name")

    def test_an_argument_that_closes_the_string(self):
        class Closes:
            def __index__(self):
                string.close()
                return 1

        for use in lambda: string[Closes()], lambda: string[Closes() :]:
            string = String("abc")
            self.assertRaisesRegex(ValueError, "closed", use)

    def test_from_fd_refuses(self):
        string = String("abc")
        self.assertEqual(String.from_fd(string, max_len=3), "abc")
        self.assertRaises(ValueError, String.from_fd, string, max_len=2)
        self.assertRaises(TypeError, bslice.Slice.from_fd, string)
        with tempfile.TemporaryFile() as file:
            self.assertRaises(TypeError, String.from_fd, file)

    def test_limits(self):
        with no_free_descriptor(), self.assertRaises(OSError) as caught:
            String("abc")
        self.assertEqual(caught.exception.errno, errno.EMFILE)
        self.assertRaises(MemoryError, bslice.Slice, 1 << 38)
        self.assertRaises(OverflowError, bslice.Slice, 1 << 40)

    def test_name(self):
        string = String("abc")
        string.set_name("greeting")
        self.assertIn("greeting", os.readlink(f"/proc/self/fd/{string.fileno()}"))
        self.assertRaises(ValueError, string.set_name, "a b")
        self.assertRaises(ValueError, string.set_name, "a" * 32)


class TableTest(Case):
    def test_interns(self):
        with bslice.Table() as table:
            word = table.intern("héllo")
            self.assertEqual(table.intern("héllo".encode()).id, word.id)
            self.assertEqual(table.get(String("héllo")).id, word.id)
            table.intern("stays", immortal=True)
            self.assertEqual((len(table), table.get("other")), (2, None))
            word.close()
            self.assertEqual(("héllo" in table, "stays" in table), (False, True))
        self.assertRaises(ValueError, table.intern, "x")

    def test_read_only(self):
        table = bslice.Table()
        table.intern("word", immortal=True)
        fd = table.share(readonly=True)
        self.addCleanup(os.close, fd)
        reader = bslice.Table.from_fd(fd)
        self.assertIn("word", reader)
        self.assertRaises(PermissionError, reader.intern, "other")
