# SPDX-License-Identifier: GPL-2.0-only
"""Writes inputs, and what Python makes of them, in the format of answers.go."""

import itertools
import random
import sys

END = 0xFFFFFFFF
# The bytes at the ends of the ranges that UTF-8 tells apart.
EDGES = bytes.fromhex("00 7f 80 8f 90 9f a0 bf c0 c1 c2 df e0 e1 ec ed ee ef f0 f1 f3 f4 f5 ff")


def put(*items: int | bytes) -> None:
    for item in items:
        if isinstance(item, int):
            sys.stdout.buffer.write(item.to_bytes(4, "little"))
        else:
            put(len(item))
            sys.stdout.buffer.write(item)


def subparts() -> None:
    """Every input of 2 bytes and every 4 edges: in batches, and ending the text."""
    pairs = map(bytes, itertools.product(range(256), repeat=2))
    inputs = itertools.chain(pairs, map(bytes, itertools.product(EDGES, repeat=4)))
    batches = iter(lambda: b".".join(itertools.islice(inputs, 101)), b"")
    for text in itertools.chain(batches, map(bytes, itertools.product(EDGES, repeat=3))):
        put(text, text.decode(errors="replace").encode())


def utf16() -> None:
    rng = random.Random(1)
    for case in range(2000):
        codec = ("utf-16-le", "utf-16-be")[case % 2]
        limit = rng.choice([0x80, 0x800, 0xD800, 0xE000, 0x110000])
        runes = (rng.randrange(limit) >> rng.randrange(6) for _ in range(rng.randrange(400)))
        units = "".join(map(chr, runes)).encode(codec, "surrogatepass")
        try:
            first_bad = len(units.decode(codec).encode(codec)) // 2
        except UnicodeDecodeError as error:
            first_bad = error.start // 2
        text = units.decode(codec, "replace")
        put(case % 2, units, first_bad, text.encode(), text.encode(codec))


if __name__ == "__main__":
    {"subparts": subparts, "utf16": utf16}[sys.argv[1]]()
    put(END)
