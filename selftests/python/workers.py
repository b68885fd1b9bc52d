# SPDX-License-Identifier: GPL-2.0-only
"""What other processes run. It imports little, since each spawned one imports it."""

import os
import resource
import signal
from typing import Any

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


def text(size: int) -> bslice.String:
    return bslice.String("x" * size)


def put_text(queue: Any, size: int) -> None:
    queue.put(text(size))


def send_total(tx: bslice.Sender, strings: list[bslice.String], others: list[object]) -> None:
    tx.send("", tag=sum(map(len, strings)) + len(others))


def kill_and_wait(pid: int) -> None:
    os.kill(pid, signal.SIGKILL)
    try:
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    except ChildProcessError:
        pass  # Its Pool has reaped it.


def use_up_descriptors() -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (0, 0))


class DiesOnArrival:
    def __reduce__(self) -> tuple[object, tuple[()]]:
        return die, ()
