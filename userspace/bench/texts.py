# SPDX-License-Identifier: MIT
"""The benchmark's texts: a folder's, or generated, and cut to each size."""

import random
from dataclasses import dataclass
from pathlib import Path

GENERATED_BYTES = 200_000
# Short strings are cut from so much of a text that no branch predictor learns it.
SAMPLE_BYTES = 256 * 1024

ASCII = "abcdefghijklmnopqrstuvwxyz"


@dataclass
class Text:
    name: str
    data: bytes

    def __post_init__(self) -> None:
        runes = self.data.decode(errors="replace")
        self.valid = runes.encode() == self.data
        self.ascii = self.data.isascii()
        self.width = 1 + (max(runes) > "\xff") + 2 * (max(runes) > "\uffff")

    def encoded(self, codec: str) -> bytes:
        return self.data if codec == "utf-8" else self.data.decode().encode(codec)

    def strings(self, size: int, codec: str) -> bytes:
        """Strings of this size end to end, each padded after its last whole rune."""
        data, space = self.encoded(codec), " ".encode(codec)
        count = max(1, min(len(data), SAMPLE_BYTES) // size)
        source = data * (size // len(data) + 1) + space
        parts, start = [], 0
        for _ in range(count):
            end = start + size
            while self.valid and is_inside_rune(source, end, codec):
                end -= len(space)
            parts += [source[start:end], space * ((start + size - end) // len(space))]
            start = end
        return b"".join(parts)


def is_inside_rune(data: bytes, offset: int, codec: str) -> bool:
    if codec == "utf-8":
        return data[offset] & 0xC0 == 0x80
    return codec == "utf-16-le" and data[offset + 1] & 0xFC == 0xDC


def letters(first: int, count: int) -> str:
    return "".join(map(chr, range(first, first + count)))


def prose(alphabet: str, markup: float) -> str:
    """Sentences of random words, this share of them ASCII as markup would be."""
    rng = random.Random(alphabet)
    sentences, size = [], 0
    while size < GENERATED_BYTES:
        pool = ASCII if rng.random() < markup else alphabet
        lengths = rng.choices(range(2, 11), k=rng.randint(3, 30))
        sentences.append(" ".join("".join(rng.choices(pool, k=n)) for n in lengths))
        size += len(sentences[-1].encode())
    return ".\n".join(sentences)


def latin1() -> Text:
    return Text("latin1", prose(ASCII * 8 + "äöüß", 0.3).encode("latin-1"))


def generated() -> list[Text]:
    scripts = {
        "ascii": prose(ASCII, 0),
        "accented": prose(ASCII * 5 + "àçèéê", 0.3),
        "vietnamese": prose(ASCII * 4 + "àáâêôăđơư" + letters(0x1EA0, 20), 0.1),
        "hebrew": prose(letters(0x5D0, 27), 0),
        "cyrillic": prose(letters(0x430, 32), 0.5),
        "devanagari": prose(letters(0x905, 53), 0.5),
        "hangul": prose(letters(0xAC00, 11000), 0.2),
        "han": prose(letters(0x4E00, 3000), 0),
        "chat": prose(ASCII * 20 + "é’" + letters(0x1F600, 8), 0.3),
        "emoji": prose(letters(0x1F600, 80), 0),
    }
    return [Text(name, text.encode()) for name, text in scripts.items()]


def load(corpus: Path | None) -> list[Text]:
    """The valid texts, then Latin-1 text, then random bytes."""
    texts = generated()
    if corpus:
        files = [path for path in sorted(corpus.glob("*.txt")) if path.stat().st_size]
        texts = [Text(path.stem, path.read_bytes()) for path in files]
    valid = [text for text in texts if text.valid]
    if not valid:
        raise SystemExit(f"{corpus} has no *.txt file of valid UTF-8")
    invalid = [text for text in texts if not text.valid] or [latin1()]
    noise = Text("random-bytes", random.Random(1).randbytes(GENERATED_BYTES))
    return valid + invalid + [noise]
