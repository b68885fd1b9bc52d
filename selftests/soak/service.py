# SPDX-License-Identifier: GPL-2.0-only
"""The service in Python, on asyncio. soak.h says what it does."""

import asyncio
import errno
import os
import socket
import struct
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

import bslice

T = TypeVar("T")

TEXT = Path("/tmp/soak-text").read_bytes()
STARTS = 65521
MAX_LEN = 1 << 20
GONE = 2


async def patiently(call: Callable[[], Awaitable[T]]) -> T:
    while True:
        try:
            return await call()
        except MemoryError:
            pass
        except OSError as error:
            if error.errno != errno.EMFILE:
                raise
        await asyncio.sleep(0.01)


def report(source: int, tag: int, length: int, verdict: int) -> None:
    os.write(1, struct.pack("4Q", source, tag, length, verdict))


def check(source: int, message: bslice.Message) -> None:
    whole = TEXT.startswith(bytes(message), message.tag % STARTS)
    report(source, message.tag, len(message), whole)


async def serve_channel() -> None:
    first, rx = bslice.channel(256 << 10, max_len=MAX_LEN, max_held=2 << 20, notices=True)
    driver = socket.socket(fileno=0)
    bslice.to_socket(driver, first)
    first.close()

    async def give_sender(badge: int) -> None:
        with rx.sender(badge) as tx:
            bslice.to_socket(driver, tx)

    while True:
        message = await patiently(rx.recv_async)
        if message.gone:
            report(message.badge, 0, 0, GONE)
        elif message.badge:
            check(message.badge, message)
        else:
            await patiently(partial(give_sender, message.tag))
        del message  # A large one holds its sender's memory.


async def serve_client(conn: bslice.Connection) -> None:
    pid = conn.peer.pid
    with suppress(EOFError, BrokenPipeError):
        async with conn:
            while True:
                message = await patiently(conn.recv_async)
                check(pid, message)
                # A client that has died may have left more messages.
                with suppress(BrokenPipeError):
                    await patiently(partial(conn.send_async, message, message.tag))
                del message
    report(pid, 0, 0, GONE)


async def serve_connections() -> None:
    async with asyncio.TaskGroup() as tasks:
        with bslice.listen("@soak", max_len=MAX_LEN) as listener:
            while True:
                tasks.create_task(serve_client(await patiently(listener.accept_async)))


asyncio.run(serve_channel() if sys.argv[-1] == "channel" else serve_connections())
