# SPDX-License-Identifier: GPL-2.0-only
"""Python's side of the exchanges that interop_test.go and conn_test.go describe."""

import os
import socket
import sys

import bslice

KINDS = ("ascii", "latin1", "ucs2", "ucs4")
ROUNDS = 20


def give(sock: socket.socket, texts: list[bytes]) -> None:
    for text in texts:
        last = bslice.String(text)
        bslice.to_socket(sock, last)
    bslice.to_socket(sock, last.window(1, last.nbytes - 1))
    shared = bslice.Slice(texts[0])
    bslice.to_socket(sock, shared)

    with bslice.from_socket(sock, bslice.Sender) as tx:
        if "PEER_LANE" in os.environ:
            tx.open_lane(4096)
        for i, text in enumerate(texts):
            tx.send(text, tag=i)
        tx.send(last, tag=100)
        tx.send(shared, tag=101)
        for i in range(300):
            tx.send(str(i), tag=i)


def describe(text: bslice.String | bslice.Message, tag: int, badge: int) -> None:
    first_invalid = -1 if text.first_invalid is None else text.first_invalid
    facts = f"{text.runes} {str(text.valid).lower()} {first_invalid} {KINDS.index(text.kind)}"
    sys.stdout.buffer.write(f"{tag} {badge} {facts} ".encode() + bytes(text) + b"\n")


def take(sock: socket.socket, count: int) -> None:
    for _ in range(count):
        describe(bslice.from_socket(sock, bslice.String, max_len=1 << 20), 0, 0)
    shared = bslice.from_socket(sock, bslice.Slice)
    sys.stdout.buffer.write(bytes(shared) + b"\n")
    shared[0] = ord("!")

    first, rx = bslice.channel(4096)
    with first, rx.sender(7) as tx:
        bslice.to_socket(sock, tx)
    for message in rx:
        describe(message, message.tag, message.badge)


def echo_to_the_end(conn: bslice.Connection) -> None:
    for message in conn:
        conn.send(message, message.tag + 1)
    sys.stdout.buffer.write(f"{conn.transport}\n".encode())


def echo(name: str) -> None:
    with bslice.listen(name) as listener:
        print("ready", flush=True)
        with listener.accept() as conn:
            echo_to_the_end(conn)


def ask(name: str, texts: list[bytes]) -> None:
    with bslice.connect(name) as conn:
        for _ in range(ROUNDS):
            for i, text in enumerate(texts):
                conn.send(text, tag=i)
                reply = conn.recv()
                describe(reply, reply.tag, reply.badge)
        conn.shutdown()
        echo_to_the_end(conn)


if sys.argv[1] == "echo":
    echo(sys.argv[2])
elif sys.argv[1] == "ask":
    ask(sys.argv[2], [os.fsencode(text) for text in sys.argv[3:]])
else:
    with socket.socket(fileno=3) as connection:
        if sys.argv[1] == "give":
            give(connection, [os.fsencode(text) for text in sys.argv[2:]])
        else:
            take(connection, int(sys.argv[2]))
