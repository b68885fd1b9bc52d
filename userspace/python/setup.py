# SPDX-License-Identifier: MIT
"""Builds the package with libbslice compiled in, so it needs none installed."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from setuptools import Extension, setup

HERE = Path(__file__).resolve().parent
TOP = HERE.parent.parent
VERSION = re.split(r"[()]", (TOP / "debian/changelog").read_text())[1]

# Streams need the module's text routines, and old symbols are for libbslice.so.
UNUSED = {"line_reader.c", "scanner.c", "old_symbols.c"}
LIBRARY = [path for path in TOP.glob("userspace/lib/*.c") if path.name not in UNUSED]

core = Extension(
    "bslice._core",
    sources=sorted(map(str, [*HERE.glob("src/*.c"), *LIBRARY])),
    include_dirs=[str(TOP / "userspace/include"), str(TOP / "uapi")],
    define_macros=[("_GNU_SOURCE", "1"), ("_FILE_OFFSET_BITS", "64"), ("VERSION", f'"{VERSION}"')],
    extra_compile_args=["-std=gnu11", "-fvisibility=hidden"],
)

# Nothing is written in the checkout, which may be another user's.
with TemporaryDirectory() as scratch:
    setup(
        name="bslice",
        version=VERSION,
        description="Text and bytes that processes share without a copy, and without trust",
        license="MIT",
        python_requires=">=3.10",
        packages=["bslice"],
        package_data={"bslice": ["py.typed", "*.pyi"]},
        ext_modules=[core],
        options={"build": {"build_base": scratch}, "egg_info": {"egg_base": scratch}},
    )
