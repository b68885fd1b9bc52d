# SPDX-License-Identifier: GPL-2.0-only
"""bslice.multiprocessing with every start method, at limits, and under random kills."""

import itertools
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from queue import Empty, Full
from typing import Any

import bslice.futures
import bslice.multiprocessing as mp
import jobs
from jobs import blob
from limits import spare_descriptors
from support import MIB, Case, eventually

CONTEXTS = [mp.get_context(name) for name in ("fork", "spawn", "forkserver")]
FORK = CONTEXTS[0]
PATIENCE = 300

# Keeps results until some have come by memfd.
KEEP_RESULTS = """
import os, bslice, bslice.multiprocessing as mp, jobs
kept = []
with mp.get_context("fork").Pool(1) as pool:
    while open("/proc/self/maps").read().count("memfd:bslice") < 2:
        kept.append(pool.apply(jobs.blob, [len(kept), 1 << 19]))
    assert pool.apply(jobs.same, [kept[0]]) == kept[0]
assert all(each == jobs.blob(n, 1 << 19) for n, each in enumerate(kept))
assert bslice.Bytes(bytes(9000))[1:] == bytes(8999)
print(os.path.exists("/dev/bslice"), len(kept) > 10)
"""


def produce(queue: Any, name: int) -> None:
    for number in itertools.count():
        queue.put((name, number, blob(number, 100_000 if number % 2 else 10)))


def consume(queue: Any) -> None:
    while True:
        _, number, got = queue.get()
        if got != blob(number, len(got.data)):
            os._exit(1)
        queue.task_done()


def become_nobody_and_put(queues: list[Any]) -> None:
    os.setuid(65534)
    with spare_descriptors(30):
        for queue in queues:
            jobs.put_all(queue, [blob(n) for n in range(80)])


class SlowQueueTest(Case):
    def test_several_producers_and_consumers(self) -> None:
        for context in CONTEXTS:
            source, middle, sink = context.JoinableQueue(2), context.SimpleQueue(), context.Queue()
            stages = [(source, middle), (middle, sink)] * 2
            relays = [self.start(jobs.relay, *stage, context=context) for stage in stages]
            jobs.put_all(source, [(n, blob(n)) for n in range(30)])
            source.join()
            got = sorted(sink.get(timeout=PATIENCE) for _ in range(30))
            self.assertEqual(got, [(n, blob(n)) for n in range(30)])
            for queue, _ in stages:
                queue.put(None)
            for relay in relays:
                self.join(relay)

    def test_pipes_pools_and_executors(self) -> None:
        sent = [{"blob": blob(n, 2 * MIB), "text": "é" * MIB} for n in range(3)]
        for context in CONTEXTS:
            ours, theirs = context.Pipe()
            ours.send(sent)
            self.join(self.start(jobs.echo, theirs, context=context))
            self.assertEqual(ours.recv(), sent)
            with context.Pool(1) as pool:
                lost = pool.apply_async(jobs.DiesWhenPickled)
                self.assertRaises(mp.ProcessError, lost.get, PATIENCE)
                self.assertEqual(pool.map_async(jobs.same, sent).get(PATIENCE), sent)
            with bslice.futures.ProcessPoolExecutor(1, context) as executor:
                self.assertEqual(list(executor.map(jobs.same, sent)), sent)

    def test_producers_are_joined_before_anything_is_read(self) -> None:
        # The standard Queue's pipe holds these, and a socket does not.
        for context in CONTEXTS:
            queue = context.Queue()
            for part in range(0, 1000), range(1000, 2000):
                self.join(self.start(jobs.put_all, queue, list(part), context=context))
            got = [queue.get() for _ in range(10)]
            queue.put(None)
            got += iter(lambda: queue.get(timeout=PATIENCE), None)
            self.assertEqual(got, list(range(2000)))

    def test_a_long_backlog_holds_no_descriptors(self) -> None:
        queue, before = FORK.Queue(), self.live()[0]
        items = [blob(n) if n % 2 else n for n in range(400)]
        jobs.put_all(queue, items)
        self.assertLess(self.live()[0] - before, 130)
        self.assertEqual(queue.qsize(), 400)
        for item in items:
            self.assertEqual(queue.get(timeout=PATIENCE), item)
        self.assertRaises(Empty, queue.get_nowait)
        queue.close()
        queue.join_thread()

    def test_a_producer_gets_only_a_little_ahead(self) -> None:
        queue, large = FORK.Queue(), blob(1, 32 * MIB)
        before = self.live()[1]
        jobs.put_all(queue, [large] * 12)
        self.assertLessEqual(self.live()[1] - before, 5)
        for _ in range(12):
            self.assertEqual(len(queue.get(timeout=PATIENCE).data), 32 * MIB)

    def test_more_descriptors_in_flight_than_the_user_may_have(self) -> None:
        queues = [FORK.SimpleQueue() for _ in range(2)]
        producer = self.start(become_nobody_and_put, queues)
        time.sleep(3)
        for queue in queues:
            for n in range(80):
                self.assertTrue(queue._reader.poll(PATIENCE))
                self.assertEqual(queue.get(), blob(n))
        self.join(producer)

    def test_random_kills(self) -> None:
        chance = random.Random(1)
        queue = FORK.JoinableQueue(3)
        for name in range(20):
            processes = [self.start(produce, queue, name) for _ in range(2)]
            processes += [self.start(consume, queue) for _ in range(2)]
            for process in chance.sample(processes, 4):
                time.sleep(chance.random() / 10)
                process.kill()
                self.join(process, -9)
        self.start(consume, queue)
        for number in range(10):
            queue.put((0, number, blob(number)), timeout=PATIENCE)
        queue.join()

    def test_random_kills_in_a_pool(self) -> None:
        chance = random.Random(1)
        with FORK.Pool(2) as pool:
            results = [pool.apply_async(jobs.same, [blob(n)]) for n in range(600)]
            for _ in range(20):
                time.sleep(chance.random() / 10)
                for worker in pool._pool[:1]:
                    worker.kill()
            lost = 0
            for n, result in enumerate(results):
                try:
                    self.assertEqual(result.get(PATIENCE), blob(n))
                except mp.ProcessError:
                    lost += 1
            self.assertLessEqual(lost, 20)

    def test_nothing_is_mended_without_a_death(self) -> None:
        queue = FORK.JoinableQueue(1)
        queue.put(1)
        self.assertRaises(Full, queue.put, 2, timeout=2)
        joiner = self.start(queue.join)
        # This one exits with its task, and leaves task_done() to another.
        self.join(self.start(lambda: time.sleep(queue.get())))
        joiner.join(2)
        self.assertIsNone(joiner.exitcode)
        queue.task_done()
        self.join(joiner)

    def keep_results(self, prelude: str, *wrapper: str) -> str:
        command = [*wrapper, "sh", "-ec", f'{prelude}; exec "$@"', "sh", sys.executable]
        command += ["-Bc", KEEP_RESULTS]
        return subprocess.check_output(command, text=True, timeout=PATIENCE)

    def test_with_no_device(self) -> None:
        empty_dev = "mount -t tmpfs tmpfs /dev; mkdir /dev/shm; mknod /dev/null c 1 3"
        self.assertEqual(self.keep_results(empty_dev, "unshare", "-m"), "False False\n")

    def test_in_a_cgroup_that_is_nearly_full(self) -> None:
        group = Path("/sys/fs/cgroup/python-test")
        group.mkdir()
        self.addCleanup(group.rmdir)
        self.addCleanup(eventually, lambda: not (group / "cgroup.procs").read_text())
        (group / "memory.max").write_text(str(96 * MIB))
        self.assertEqual(self.keep_results(f"echo $$ >{group}/cgroup.procs"), "True True\n")
