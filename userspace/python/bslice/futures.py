# SPDX-License-Identifier: MIT
"""Stands in for concurrent.futures and its submodules.

Every name but ProcessPoolExecutor is the standard one.
"""

from __future__ import annotations

import concurrent.futures as _standard
from collections.abc import Callable
from typing import Any

from ._queues import Queue, SimpleQueue
from ._submodules import Submodules

__all__ = list(_standard.__all__)


class _CallQueue(Queue):
    def __init__(self, maxsize: int, ctx: Any, on_error: Callable[[Exception, Any], None]) -> None:
        def fail(error: Exception, call: Any) -> None:
            on_error(error, call)
            # Its text is in the cause. The frames would keep the executor's thread.
            error.__traceback__ = None

        self._on_queue_feeder_error = fail
        super().__init__(maxsize, ctx=ctx)
        # A death breaks the executor, so there is no room to mend. It joins its workers.
        self._gets = None
        self.cancel_join_thread()

    def close(self) -> None:
        super().close()
        # If the workers are dead, this ends a backlog's thread.
        self._reader.close()


class ProcessPoolExecutor(_standard.ProcessPoolExecutor):
    """As the standard one, with the queues of bslice.multiprocessing. Any context will do."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        calls: Any = self._call_queue
        for end in calls._reader, calls._writer, self._result_queue:
            end.close()
        self._call_queue: Any = _CallQueue(
            calls._maxsize, self._mp_context, calls._on_queue_feeder_error
        )
        self._result_queue: Any = SimpleQueue()


def _own(submodule: str) -> dict[str, Any]:
    return {"ProcessPoolExecutor": ProcessPoolExecutor} if submodule == "process" else {}


__path__: list[str] = []  # Only a module that has this can have submodules.
_submodules = Submodules(__name__, _standard, _own)
_submodules.install()


def __getattr__(name: str) -> Any:
    return _submodules.attribute(name)


def __dir__() -> list[str]:
    return __all__
