# SPDX-License-Identifier: GPL-2.0-only
"""The main job, with the installed package: a snapshot goes to a worker and back."""

import multiprocessing

import bslice


def work(tx: bslice.Sender, string: bslice.String) -> None:
    tx.send(string)


if __name__ == "__main__":
    data = bslice.Slice("héllo, 世界".encode())
    string = bslice.String(data)
    data[:] = b"x" * len(data)

    tx, rx = bslice.channel()
    with tx:
        multiprocessing.Process(target=work, args=(tx, string)).start()
    for message in rx:
        print(f"{message}: {message.runes} runes")
