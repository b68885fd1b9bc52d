# SPDX-License-Identifier: GPL-2.0-only
"""The tests of connections, for a process that has no device. They run on a host too."""

import unittest

import bslice
import test_conn
import test_conn_asyncio


class ThreadsTest(test_conn.Behaviour, unittest.TestCase):
    def test_there_is_no_module(self):
        self.assertRaisesRegex(OSError, "there is no /dev/bslice", bslice.channel)


class LoopTest(test_conn_asyncio.Behaviour, unittest.TestCase):
    pass
