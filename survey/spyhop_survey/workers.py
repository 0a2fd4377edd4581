"""Runs tasks on this machine's cores or on a Ray cluster, and yields each result as it comes."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from spyhop.clusters import check_cluster, no_cluster
from spyhop.errors import SpyhopError

RETRIES = 3
RESUME = "what is done is kept, and the same command resumes"

_work: list[Callable] = []  # in a worker: handed over once, since it may be large


def cores() -> int:
    return os.process_cpu_count() or 1


def on_cores[T, R](work: Callable[[T], R], tasks: Sequence[T], workers: int) -> Iterator[tuple[int, R]]:
    if min(workers, len(tasks)) <= 1:
        yield from enumerate(map(work, tasks))
        return
    left = dict(enumerate(tasks))
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    for _ in range(RETRIES):
        pool = ProcessPoolExecutor(min(workers, len(left)), context, _begin, (work,))
        waiting = list(left)[::-1]
        running: dict[Future[R], int] = {}
        try:
            while left:
                while waiting and len(running) <= workers:
                    index = waiting.pop()
                    running[pool.submit(_do, left[index])] = index
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    yield (index := running.pop(future)), future.result()
                    del left[index]
            return
        except BrokenProcessPool:
            continue
        finally:
            pool.shutdown(cancel_futures=True)
    raise SpyhopError(f"workers keep being killed, perhaps for lack of memory: try fewer --workers; {RESUME}")


def _do(task: Any) -> Any:
    return _work[0](task)


def _begin(work: Callable) -> None:
    """Ctrl-C ends a worker at once, and so does the death of the survey."""
    _work.append(work)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if parent := multiprocessing.parent_process():

        def watch() -> None:
            parent.join()
            os._exit(1)

        threading.Thread(target=watch, daemon=True).start()


def _spyhop_task[T, R](work: Callable[[T], R], task: T) -> R:
    return work(task)


def on_ray[T, R](work: Callable[[T], R], tasks: Sequence[T], address: str) -> Iterator[tuple[int, R]]:
    """Ray runs a task again when its worker or node is lost."""
    import ray

    check_cluster(address)
    try:
        ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise no_cluster(address, error) from error
    try:
        shared = ray.put(work)
        remote: Any = ray.remote(num_cpus=1, max_retries=10)(_spyhop_task)
        waiting, running = list(enumerate(tasks))[::-1], dict[Any, int]()
        while waiting or running:
            while waiting and len(running) < 2 * ray.cluster_resources().get("CPU", 0) + 2:
                index, task = waiting.pop()
                running[remote.remote(shared, task)] = index
            for ready in ray.wait(list(running), timeout=1)[0]:
                yield running.pop(ready), ray.get(ready)
    except ray.exceptions.RayError as error:
        cause = str(error).strip().splitlines()[-1]
        raise SpyhopError(f"the Ray cluster failed (every node needs Spyhop): {cause}; {RESUME}") from error
    finally:
        ray.shutdown()
