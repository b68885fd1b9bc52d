# SPDX-License-Identifier: MIT
"""Gives a stand-in the submodules of its standard package, when they are imported.

They have no files, since each version of Python has its own set.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class Submodules:
    """The finder and loader for one stand-in.

    own(name) gives what bslice replaces in that submodule. If that is nothing, the
    submodule is the standard one itself.
    """

    def __init__(self, name: str, standard: ModuleType, own: Callable[[str], dict[str, Any]]):
        self._name, self._standard, self._own = name, standard, own

    def install(self) -> None:
        # First, or the path's finder would load a second copy of dummy.connection.
        sys.meta_path.insert(0, self)

    def attribute(self, name: str) -> Any:
        """Return a name that the stand-in does not define."""
        if not name.startswith("_"):
            # A submodule is also an attribute of the standard package, once it is imported.
            if name not in self._standard.__all__:
                try:
                    return import_module(f"{self._name}.{name}")
                except ModuleNotFoundError:
                    pass
            if hasattr(self._standard, name):
                return getattr(self._standard, name)
        raise AttributeError(f"module {self._name!r} has no attribute {name!r}")

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if not name.startswith(self._name + "."):
            return None
        from importlib.util import find_spec

        loader: Any = self
        found = find_spec(self._standard.__name__ + name.removeprefix(self._name))
        return ModuleSpec(name, loader) if found else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__.removeprefix(self._name + ".")
        standard = import_module(f"{self._standard.__name__}.{name}")
        own = self._own(name)
        public = [each for each in vars(standard) if not each.startswith("_")]
        # Even if it is then replaced, since a thread that waits for this import may get it.
        vars(module).update(
            own,
            __all__=getattr(standard, "__all__", public),
            __dir__=partial(dir, standard),
            __doc__=standard.__doc__,
            __getattr__=partial(getattr, standard),
        )
        if not own:
            sys.modules[module.__name__] = standard
