# SPDX-License-Identifier: GPL-2.0-only
"""What other processes run. It imports little, since each spawned one imports it."""

import os
import signal

import bslice


def describe(string):
    return string.id, string.runes, bytes(string.window(-4))


def shout(string):
    return bslice.String(str(string).upper())


def fill(window, byte):
    with window:
        window[:] = bytes([byte]) * len(window)


def use_all(string, window, table, tx, rx):
    fill(window, ord("w"))
    tx.send(string, tag=table.intern("word").id)
    tx.send(rx.recv())


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)
