# SPDX-License-Identifier: GPL-2.0-only
"""Runs unittest, and prints its results as TAP."""

# A spawned process imports this file again, and is quicker without unittest.
if __name__ == "__main__":
    import unittest

    from support import TapRunner

    unittest.main(module=None, testRunner=TapRunner())
