# SPDX-License-Identifier: GPL-2.0-only
"""CPython's own tests of bytearray, on Slice. Its docstring has the differences."""

import unittest

from test import test_bytes

from bslice import Slice

LEFT_OUT = {
    # A method that makes new bytes gives a bytearray, which needs no descriptor.
    "OfSlice.test_imod",
    "OfSlice.test_mod",
    "OfSlice.test_translate",
    "OfSubclass.test_join",
    # A Slice is filled by __new__(), and its __init__() takes no arguments.
    "OfSubclass.test_fromhex",
    # Its iterators cannot be pickled, and reversed() works on a copy.
    "OfSlice.test_iterator_pickling",
    "OfSlice.test_free_after_iterating",
    # C code indexes it with PyObject_GetItem(), and not PySequence_GetItem().
    "OfSlice.test_sq_item",
    # It looks the type up among the built-ins.
    "OfSlice.test_check_encoding_errors",
    # They skip themselves on a 64-bit machine.
    "OfSlice.test_constructor_overflow",
    "AsString.test_replace_overflow",
}


class Subclass(Slice):
    pass


class SubclassWithSlots(Slice):
    __slots__ = "x", "y", "__dict__"


class OfSlice(test_bytes.ByteArrayTest):
    type2test = Slice


class AsString(test_bytes.ByteArrayAsStringTest):
    type2test = Slice


class OfSubclass(test_bytes.ByteArraySubclassTest):
    basetype, type2test = Slice, Subclass


class OfSubclassWithSlots(test_bytes.ByteArraySubclassWithSlotsTest):
    basetype, type2test = Slice, SubclassWithSlots


def load_tests(loader: unittest.TestLoader, found: unittest.TestSuite, _: str) -> unittest.TestSuite:
    def name(test: unittest.TestCase) -> str:
        return test.id().partition(".")[2].replace("WithSlots", "")

    tests = [test for suite in found for test in suite]
    assert LEFT_OUT <= set(map(name, tests))
    return unittest.TestSuite(test for test in tests if name(test) not in LEFT_OUT)
