"""Runs paid requests side by side, keeping each result as it arrives."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any, TypeVar

from tqdm import tqdm

from dataset_builder.store import Store

Job = TypeVar("Job")


def run_kept(
    work: Callable[[Job], Any], jobs: Mapping[str, Job], store: Store, workers: int, title: str
) -> dict[str, Any]:
    """Each key's result, from `store` or from `work`. A result of None is not kept.

    After an error or Ctrl-C nothing new starts, and what is under way is still kept.
    """
    results = store.read(jobs)
    waiting = [key for key in jobs if key not in results]
    lock, failed = threading.Lock(), threading.Event()

    def run(key: str) -> None:
        if failed.is_set():
            return
        try:
            result = work(jobs[key])
        except BaseException:
            failed.set()
            raise
        with lock:
            if result is not None:
                store.add({key: result})
                results[key] = result
            progress.update()

    with tqdm(desc=title, total=len(jobs), initial=len(results), disable=not waiting) as progress:
        for key in waiting[:1]:  # Alone, so that a wrong key or setting costs one request.
            run(key)
        pool = ThreadPoolExecutor(workers)
        try:
            for future in as_completed([pool.submit(run, key) for key in waiting[1:]]):
                future.result()
        finally:
            pool.shutdown(cancel_futures=True)
    return results
