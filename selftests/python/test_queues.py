# SPDX-License-Identifier: GPL-2.0-only
"""The queues and pools of bslice.multiprocessing, when processes exit or are killed."""

import multiprocessing.pool
import signal
import time
from concurrent.futures.process import BrokenProcessPool

import bslice.futures
import bslice.multiprocessing
import jobs
import workers
from jobs import blob
from support import Case

mp = bslice.multiprocessing.get_context("fork")
PATIENCE = 120


class QueueTest(Case):
    def test_what_was_put_outlives_its_producer(self) -> None:
        items = [1, blob(2), workers.text(5000)]
        for queue in mp.Queue(), mp.SimpleQueue(), mp.JoinableQueue():
            self.join(self.start(jobs.put_all, queue, [*items, jobs.DiesWhenPickled()]), -9)
            self.assertEqual([queue.get() for _ in items], items)
            self.assertTrue(queue.empty())

    def test_a_backlog_keeps_its_order(self) -> None:
        queue, items = mp.Queue(), [bytes([n]) * 50_000 for n in range(16)]
        jobs.put_all(queue, items)
        self.assertEqual([queue.get(timeout=PATIENCE) for _ in items], items)
        queue.close()
        queue.join_thread()

    def test_a_consumer_is_killed_in_get(self) -> None:
        for queue in mp.Queue(), mp.SimpleQueue(), mp.JoinableQueue():
            jobs.kill_once_asleep(self.start(queue.get))
            queue.put("after")
            self.assertEqual(queue.get(), "after")

    def test_a_producer_is_killed_in_put(self) -> None:
        queue = mp.SimpleQueue()
        jobs.kill_once_asleep(self.start(jobs.put_all, queue, [bytes(50_000)] * 50))
        while not queue.empty():
            self.assertEqual(queue.get(), bytes(50_000))
        queue.put("after")
        self.assertEqual(queue.get(), "after")

    def test_a_death_takes_no_room_and_leaves_no_task(self) -> None:
        queue = mp.JoinableQueue(1)
        self.join(self.start(jobs.put_dying, queue), -signal.SIGKILL)
        queue.put(workers.DiesOnArrival(), timeout=PATIENCE)
        self.join(self.start(queue.get), -signal.SIGKILL)
        queue.join()
        self.assertRaises(ValueError, queue.task_done)

    def test_a_pool_fails_only_the_task_that_was_lost(self) -> None:
        with mp.Pool(1) as pool:
            for task, error in (
                ([workers.die], mp.ProcessError),
                ([id, [workers.DiesOnArrival()]], mp.ProcessError),
                ([jobs.DiesWhenPickled], mp.ProcessError),
                ([id, [jobs.FailsOnArrival()]], ValueError),
                ([jobs.FailsOnArrival], ValueError),
            ):
                earlier, lost = pool.apply_async(blob, [1]), pool.apply_async(*task)
                self.assertRaises(error, lost.get, PATIENCE)
                self.assertEqual(earlier.get(PATIENCE), blob(1))
            jobs.kill_once_asleep(*mp.active_children())
            self.assertEqual(pool.map_async(jobs.same, [blob(2)]).get(PATIENCE), [blob(2)])
            pool.close()
            pool.join()

    def test_a_standard_pool_takes_the_context(self) -> None:
        with multiprocessing.pool.Pool(1, context=mp) as pool:
            self.assertEqual(pool.apply_async(blob, [1]).get(PATIENCE), blob(1))
            pool.map_async(time.sleep, [PATIENCE] * 3, 1)

    def test_the_executor(self) -> None:
        with bslice.futures.ProcessPoolExecutor(1, mp) as executor:
            got = executor.submit(jobs.same, blob(1)).result(PATIENCE)
            self.assertEqual((got, type(got.data)), (blob(1), memoryview))
            lost = executor.submit(jobs.DiesWhenPickled)
            self.assertRaises(BrokenProcessPool, lost.result, PATIENCE)
