"""Running a paid run's tasks side by side."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from queue import Empty, SimpleQueue
from threading import Lock

from compactlab.lab.paid.caller import Caller
from compactlab.lab.paid.cancelling import POLL_SECONDS


class Lanes:
    """Each lane has threads of its own, so tasks that wait on one model hold up none in another lane."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._pools: dict[Hashable, ThreadPoolExecutor] = {}
        self._ended: SimpleQueue[Future[None]] = SimpleQueue()
        self._lock = Lock()
        self._open = 0

    def submit(self, lane: Hashable | None, task: Callable[[], None]) -> None:
        """Tasks that call no model go in the lane None, one at a time. A task may submit others."""
        with self._lock:
            if self._caller.stop.is_set():
                return
            if lane not in self._pools:
                # The spare threads call while others grade.
                self._pools[lane] = ThreadPoolExecutor(1 if lane is None else 2 * self._caller.concurrency)
            self._open += 1
            self._pools[lane].submit(task).add_done_callback(self._ended.put)

    def wait(self, tick: Callable[[], None]) -> None:
        """Until all tasks have ended or the run is cancelled. An error in a task or in `tick` cancels the run."""
        try:
            while self._open and not self._caller.stop.is_set():
                tick()
                try:
                    self._ended.get(timeout=POLL_SECONDS).result()
                except Empty:
                    continue
                with self._lock:
                    self._open -= 1
        except BaseException:
            self._caller.stop.set()
            raise
        finally:
            with self._lock:
                pools = list(self._pools.values())
            for pool in pools:
                pool.shutdown(wait=False, cancel_futures=True)
            for pool in pools:
                pool.shutdown()
