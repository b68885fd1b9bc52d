# SPDX-License-Identifier: GPL-2.0-only
"""Runs the manual's Python. A comment after a print() says what it prints."""

import contextlib
import io
import multiprocessing
import re
import sys
import types
from pathlib import Path

from support import Case

TOP = Path(__file__).resolve().parents[2]


def programs(page):
    return re.findall(r"^```python\n(.*?)^```", (TOP / page).read_text(), re.M | re.S)


class ManualTest(Case):
    def test_programs(self):
        manual = programs("docs/python.md")
        self.assertGreater(len(manual), 4)
        # Only a forked child has this __main__. slow_processes.py runs them as scripts.
        multiprocessing.set_start_method("fork", force=True)
        self.addCleanup(sys.modules.__setitem__, "__main__", sys.modules["__main__"])
        for program in programs("README.md") + manual:
            main, printed = types.ModuleType("__main__"), io.StringIO()
            sys.modules["__main__"] = main
            with contextlib.redirect_stdout(printed):
                exec(program, vars(main))
            vars(main).clear()
            expected = re.findall(r"print\(.*\)  # (.*)", program)
            self.assertEqual(printed.getvalue().splitlines(), expected, program)
