# SPDX-License-Identifier: GPL-2.0-only
"""CPython's own tests of multiprocessing and concurrent.futures, on bslice's classes.

The standard names are rebound before the tests are imported. A spawned child does the
same, since it imports this module to find its test. Classes that use none of bslice's,
such as those of locks, managers and threads, are not run.
"""

import concurrent.futures
import multiprocessing
import re
import unittest
from typing import Any

import bslice.futures
import bslice.multiprocessing

NAMES = "Queue", "SimpleQueue", "JoinableQueue", "Pipe", "Pool"
for name in NAMES:
    setattr(multiprocessing, name, getattr(bslice.multiprocessing, name))
concurrent.futures.ProcessPoolExecutor = bslice.futures.ProcessPoolExecutor

from test import _test_multiprocessing, support, test_concurrent_futures  # noqa: E402

support.verbose = 0
# Each import takes seconds in a guest.
multiprocessing.set_forkserver_preload([__name__])

CLASSES = re.compile(
    r"WithProcessesTest(Process|SubclassingProcess|Queue|Pool\w*|Connection|Poll\w*"
    r"|PicklingConnections|Finalize|Logging)|Test(Initializers|StdinBadfiledescriptor|Wait"
    r"|ForkAwareThreadLock|CloseFds|IgnoreEINTR|SimpleQueue|PoolNotLeakOnFailure)"
)
LEFT_OUT = [
    # It signals a child that it expects to be stuck in a large send, which here never
    # waits for the reader. The fork server has reaped the child by then.
    "ForkserverTestIgnoreEINTR.test_ignore",
    # A spawned child takes ten seconds to start in a guest, which some tests do not wait
    # for. The fork server gives queues to a child in the same way, and runs them all.
    r"(?!.*(TestQueue|SimpleQueue|TestConnection|SpawnInitializer))\w*Spawn.*",
    # They need TCP, and a guest has no network.
    r".*\.test_pickling",
    r".*\.test_wait_socket\w*",
    # They skip themselves, on Linux or with that start method.
    r".*\.test_max_workers_too_large",
    r".*\.test_hang_gh83386",
    r"ProcessPoolForkProcess.*\.test_(idle_process_reuse_\w+|max_tasks_early_shutdown)",
    r"ForkWith.*\.test_forkserver_sig\w+",
    "ForkWithProcessesTestProcess.test_child_fd_inflation",
]


def with_method(method: str, base: Any) -> type:
    def set_up(cls: type) -> None:
        multiprocessing.set_start_method(method, force=True)
        super(made, cls).setUpClass()

    members = {"setUpClass": classmethod(set_up), "__module__": __name__}
    made = type(f"{method.title()}{base.__name__}", (base,), members)
    return made


def install() -> None:
    found: dict[str, Any] = {"__name__": __name__}
    _test_multiprocessing.install_tests_in_module_dict(found, "fork")
    for name in filter(CLASSES.fullmatch, found):
        for method in "fork", "spawn", "forkserver":
            made = with_method(method, found[name])
            globals()[made.__name__] = made
    for name, base in vars(test_concurrent_futures).items():
        if re.fullmatch(r"ProcessPool(Fork|Spawn|Forkserver)\w+Test", name):
            assert base.executor_type is bslice.futures.ProcessPoolExecutor
            globals()[name] = base


install()


def load_tests(loader: unittest.TestLoader, found: Any, _: str) -> unittest.TestSuite:
    tests = {test.id().split(".", test.id().count(".") - 1)[-1]: test for s in found for test in s}
    for pattern in LEFT_OUT:
        for name in [name for name in tests if re.fullmatch(pattern, name)] or [pattern]:
            del tests[name]  # KeyError says that the pattern is out of date.
    return unittest.TestSuite(tests.values())
