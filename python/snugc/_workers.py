"""Measures points on local processes or on a Dask cluster, and gives each result as it comes."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeAlias

from snugc._errors import InvalidInput
from snugc._points import Point, Row, failure, measure

Results: TypeAlias = Generator[tuple[Point, Row], None, None]

CRASHED = failure("crashed", "its process died, perhaps for want of memory")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def start_worker() -> None:
    # Ctrl-C ends a worker at once, even within C++. The parent reports it.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=end_with_parent, daemon=True).start()


def new_worker() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), start_worker)


def locally(points: Sequence[Point], jobs: int, task: Callable[[Point], Row] = measure) -> Results:
    """Each process is a pool of its own, so that its death names one point. That point gets a second try."""
    waiting, tried = deque(points), set[str]()
    workers = [new_worker() for _ in range(min(jobs, len(points)))]
    idle = list(workers)
    busy: dict[Future[Row], tuple[ProcessPoolExecutor, Point]] = {}
    try:
        while waiting or busy:
            while waiting and idle:
                worker, point = idle.pop(), waiting.popleft()
                busy[worker.submit(task, point)] = worker, point
            for future in wait(busy, return_when=FIRST_COMPLETED).done:
                worker, point = busy.pop(future)
                died = isinstance(future.exception(), BrokenProcessPool)
                if died:
                    workers.append(new_worker())
                idle.append(workers[-1] if died else worker)
                if died and point.key not in tried:
                    tried.add(point.key)
                    waiting.append(point)
                else:
                    yield point, CRASHED if died else future.result()
    except BaseException:
        # An interrupt within submit() leaves a pool waiting for ever for work that it never sent.
        for worker in workers:
            for process in list((worker._processes or {}).values()):
                process.kill()
        raise
    finally:
        for worker in workers:
            worker.shutdown(wait=False)


def on_cluster(points: Sequence[Point], scheduler: str) -> Results:
    """Dask moves the points of a lost worker to the others."""
    try:
        import distributed
    except ImportError:
        raise InvalidInput("a scheduler needs Dask: pip install 'snugc[dask]'") from None
    dask: Any = distributed  # it has few annotations
    try:
        client = dask.Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InvalidInput(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        futures = dict(zip(client.map(measure, points, pure=False), points, strict=True))
        for future in dask.as_completed(futures, loop=client.loop):
            try:
                yield futures[future], future.result()
            except dask.KilledWorker:
                yield futures[future], CRASHED
