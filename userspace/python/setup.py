# SPDX-License-Identifier: MIT
"""Builds the package with libbslice compiled in, so it needs none installed."""

import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from setuptools import Extension, setup
from setuptools.command.sdist import sdist

HERE = Path(__file__).resolve().parent
# An sdist carries what it needs of the checkout in this folder.
BUNDLE = "libbslice"
TOP = HERE / BUNDLE if (HERE / BUNDLE).is_dir() else HERE.parent.parent
VERSION = re.split(r"[()]", (TOP / "debian/changelog").read_text())[1]

# The package has no streams, and old symbols are for libbslice.so.
UNUSED = {"line_reader.c", "scanner.c", "old_symbols.c"}
LIBRARY = [path for path in TOP.glob("userspace/lib/*.c") if path.name not in UNUSED]

core = Extension(
    "bslice._core",
    sources=sorted(map(str, [*HERE.glob("src/*.c"), *LIBRARY])),
    include_dirs=[str(TOP / folder) for folder in ("userspace/include", "uapi", "kmod/utf8")],
    define_macros=[("_GNU_SOURCE", "1"), ("_FILE_OFFSET_BITS", "64"), ("VERSION", f'"{VERSION}"')],
    extra_compile_args=["-std=gnu11", "-fvisibility=hidden"],
)


def copy(root: Path, patterns: list[str], to: Path) -> None:
    for path in (path for pattern in patterns for path in root.glob(pattern)):
        target = to / path.relative_to(root)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target)


class SourceDistribution(sdist):
    """setuptools would leave out headers, and every file outside this folder."""

    def make_release_tree(self, base_dir: str, files: list[str]) -> None:
        super().make_release_tree(base_dir, ["setup.py", "pyproject.toml"])
        copy(HERE, ["bslice/*.py", "bslice/*.pyi", "bslice/py.typed", "src/*.[ch]"], Path(base_dir))
        sources = ["userspace/lib/*.[ch]", "userspace/include/**/*.h", "uapi/**/*.h", "kmod/utf8/*"]
        copy(TOP, [*sources, "debian/changelog", "LICENSES/MIT.txt"], Path(base_dir, BUNDLE))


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
        cmdclass={"sdist": SourceDistribution},
        options={"build": {"build_base": scratch}, "egg_info": {"egg_base": scratch}},
    )
