# SPDX-License-Identifier: GPL-2.0-only
"""Bytes beside bytes, and giving a Message to pickle and json."""

import gzip
import json
import os
import pickle
import socket
from multiprocessing.reduction import ForkingPickler

import bslice
from bslice import Bytes
from limits import open_descriptors
from support import Case, counter, outcome

LONG = "é世".encode() * 2000 + bytes(range(256))


class BytesTest(Case):
    def test_it_behaves_as_bytes_do(self) -> None:
        for model in b"", "héllo".encode(), LONG:
            data = Bytes(model)
            for use in len, bool, bytes, hash, list, lambda x: [*reversed(x)], lambda x: x.decode():
                self.assertEqual(outcome(use, data), outcome(use, model))
            for key in 0, -1, 10**6, "a", slice(1, None), slice(5, 2), slice(None, None, -3):
                self.assertEqual(outcome(data.__getitem__, key), outcome(model.__getitem__, key))
            for part in 0, 300, b"", b"llo", b"\xfe\xff", "a":
                self.assertEqual(*(outcome(each.__contains__, part) for each in (data, model)))
            self.assertEqual([data == model, model == data, data != model + b"x"], [True] * 3)
            self.assertNotEqual(data, bslice.String(model))
            self.assertEqual(gzip.decompress(gzip.compress(data)), model)
            for pickler in pickle, ForkingPickler:
                copy = pickle.loads(pickler.dumps(data))
                self.assertEqual((type(copy), copy), (Bytes, model))

    def test_it_is_a_snapshot_that_cannot_be_written(self) -> None:
        for source in bytearray(b"abc"), bytearray(LONG), bslice.Slice(LONG):
            data, first = Bytes(source), source[0]
            source[0] = 0
            self.assertEqual(data[0], first)
            self.assertTrue(memoryview(data).readonly)
            self.assertRaises(OSError, os.write, data.fileno(), b"x")
            data.close()
            self.assertRaises(ValueError, len, data)
        for wrong in "text", 5:
            self.assertRaises(TypeError, Bytes, wrong)

    def test_it_is_never_scanned_and_shares_a_strings_memory(self) -> None:
        ours, theirs = socket.socketpair()
        scanned, arrays = counter("scanned"), counter("arrays")
        with ours, theirs:
            data = Bytes(bslice.Slice(LONG).freeze())
            bslice.to_socket(ours, data[1:])
            part = bslice.from_socket(theirs, Bytes)
        self.assertEqual((part, counter("arrays")), (LONG[1:], arrays + 1))
        self.assertEqual(len(Bytes(LONG)), len(LONG))
        self.assertEqual(counter("scanned"), scanned)
        self.assertEqual(len(bslice.String(data)), len(bslice.String(LONG)))
        self.assertGreater(counter("scanned"), scanned)

    def test_a_short_one_holds_no_descriptor(self) -> None:
        before = open_descriptors()
        kept = Bytes(bytes(4096)), Bytes(LONG)[:4096]
        self.assertEqual((open_descriptors(), len(kept)), (before, 2))


class MessageTest(Case):
    def test_pickle_and_json(self) -> None:
        def described(it: bslice.Message) -> tuple[object, ...]:
            return type(it), bytes(it), it.tag, it.badge, it.gone, it.runes

        _, rx = bslice.channel(notices=True)
        values = {"é": [1, 2.5]}, "世" * 100_000
        with rx.sender(badge=7) as tx:
            for value in values:
                tx.send(bslice.String(json.dumps(value, ensure_ascii=False)), tag=2**64 - 1)
        messages = [rx.recv(0) for _ in range(3)]
        for message in messages:
            for pickler in pickle, ForkingPickler:
                copy = pickle.loads(pickler.dumps(message))
                self.assertEqual(described(copy), described(message))
        self.assertEqual((messages[0].json(), messages[1].json()), values)
        self.assertEqual(messages[0].json(parse_float=str), {"é": [1, "2.5"]})
        self.assertRaises(json.JSONDecodeError, messages[2].json)
