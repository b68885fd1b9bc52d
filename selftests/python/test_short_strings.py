# SPDX-License-Identifier: GPL-2.0-only
"""Strings that hold no descriptor, and the identity that they keep."""

import os
from multiprocessing.reduction import ForkingPickler
from typing import Any

import bslice
from bslice import String
from limits import open_descriptors
from support import FORK, Case, no_free_descriptor


def crossed(obj: Any) -> Any:
    return ForkingPickler.loads(ForkingPickler.dumps(obj))


def through_descriptor(string: String) -> String:
    fd = string.share()
    try:
        return String.from_fd(fd)
    finally:
        os.close(fd)


class ShortStringTest(Case):
    def test_needs_no_descriptor_to_be_kept(self) -> None:
        long = String("é" * 5000)
        before = open_descriptors()
        short = String("é" * 2048)
        kept = short, long[:2], long.window(0, 4), short[1:3], short[:1] + "é", short[:2].clone()
        kept += (short.window(-4),)
        self.assertEqual(open_descriptors(), before)
        with no_free_descriptor():
            for string in kept[1:]:
                self.assertEqual((string, string[1], string.kind), ("éé", "é", "latin1"))

    def test_needs_no_descriptor_to_cross(self) -> None:
        for string in String(b"a\xff"), String(), bslice.Slice(b"frozen").freeze():
            with no_free_descriptor():
                copy = crossed(string)
                self.assertEqual((type(copy), bytes(copy)), (String, bytes(string)))
                self.assertEqual((copy.id, copy.valid), (string.id, string.valid))

    def test_has_one_id_by_descriptor_and_across_a_fork(self) -> None:
        asked_first, shared_first, inherited = String("abc"), String("abc"), String("abc")
        self.assertEqual(asked_first.id, through_descriptor(asked_first).id)
        self.assertEqual(through_descriptor(shared_first).id, shared_first.id)
        ours, theirs = FORK.Pipe()
        self.join(self.start(lambda: theirs.send(inherited.id)))
        self.assertEqual(ours.recv(), inherited.id)
        self.assertEqual(String(inherited).id, inherited.id)
        self.assertEqual(len({asked_first.id, shared_first.id, inherited.id}), 3)

    def test_a_view_outlasts_getting_a_descriptor(self) -> None:
        string = crossed(String("abc"))
        with memoryview(string) as view:
            self.assertEqual(os.pread(string.fileno(), 9, 0), b"abc")
            self.assertEqual(view, b"abc")
            self.assertRaises(BufferError, string.close)
        string.close()
        for use in len, crossed, String.share, lambda string: string.id:
            self.assertRaisesRegex(ValueError, "closed", use, string)

    def test_an_interned_one_still_holds_its_place(self) -> None:
        table = bslice.Table()
        with table.intern("word") as word:
            copy = crossed(word)
        self.assertEqual(table.intern("word").id, copy.id)
