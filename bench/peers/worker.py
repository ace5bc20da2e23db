"""Runs peers for the Go command: a line of JSON in, the seconds out, arrays in files."""

import contextlib
import importlib
import importlib.metadata
import json
import math
import os
import sys
import time
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_info, threadpool_limits

from job import Job, Way

BATCH = 0.01  # seconds, as in measure.go
SLOW = 1.5  # seconds a call, past which one thread is not tried
CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
PACKAGES = (
    "numpy scikit-learn george celerite2 statsmodels lightgbm gpytorch botorch optuna statsforecast".split()
)


def libraries() -> str:
    """Names the BLAS that is loaded, the kernel that it chose, and the peers' versions."""
    names = [
        f"{pool['internal_api']} {pool['version']}"
        + (f" ({pool['architecture']} kernel)" if "architecture" in pool else "")
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    ]
    for package in PACKAGES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            names.append(f"{package} {importlib.metadata.version(package)}")
    return ", ".join(names)


def use_threads(count: int) -> None:
    threadpool_limits(count)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(count)


def best_time(run: Callable[[], ArrayLike], budget: float, least: int) -> tuple[float, ArrayLike]:
    """Returns the seconds of a call in the best batch, and the last answer."""
    best, calls, batches = math.inf, 1, 0
    start = time.perf_counter()
    while True:
        begin = time.perf_counter()
        for _ in range(calls):
            answer = run()
        end = time.perf_counter()
        if end - begin < BATCH:
            calls *= 2
            continue
        best = min(best, (end - begin) / calls)
        batches += 1
        if end - start > budget and batches >= least:
            return best, answer


def race(ways: list[Way], budget: float) -> tuple[float, ArrayLike]:
    """Tries each way briefly on all threads and on one, then measures the fastest further."""

    def measure(way: Way, threads: int, budget: float, least: int) -> tuple[float, ArrayLike]:
        use_threads(threads)
        seconds, answer = best_time(way.run, budget, least)
        if way.idle and seconds < 1e-3:
            seconds -= best_time(way.idle, 0, 3)[0]
        return seconds, answer

    trials = [(measure(way, CORES, budget / 4, 1)[0], way, CORES) for way in ways]
    trials += [(measure(way, 1, budget / 4, 1)[0], way, 1) for seconds, way, _ in trials if seconds < SLOW]
    first, way, threads = min(trials, key=lambda trial: trial[0])
    seconds, answer = measure(way, threads, budget, 1 if first > 1 else 2)  # in all, as many as measure.go
    return min(first, seconds), answer


def wait_for_sleep() -> None:
    """Waits until the BLAS threads stop spinning, so that they slow no one else."""
    for _ in range(100):
        used = time.process_time()
        time.sleep(0.02)
        if time.process_time() - used < 0.002:
            return


def serve(line: str) -> float:
    request = json.loads(line)
    arrays = {
        name: np.fromfile(array["path"], "<f8").reshape(-1, array["cols"])
        for name, array in request.get("arrays", {}).items()
    }
    module, function = request["function"].split(".")
    prepare = getattr(importlib.import_module(module), function)
    use_threads(CORES)
    ways = list(prepare(Job(arrays, request.get("numbers", {}), request.get("text", {}))))
    if request["budget"]:
        seconds, answer = race(ways, request["budget"])
    else:
        begin = time.perf_counter()
        answer = ways[0].run()
        seconds = time.perf_counter() - begin
    np.asarray(answer, "<f8").tofile(request["answer"])
    wait_for_sleep()
    return seconds


def main() -> None:
    replies, sys.stdout = sys.stdout, sys.stderr  # a peer that prints must not corrupt the replies
    print(json.dumps(libraries()), file=replies, flush=True)
    for line in sys.stdin:
        print(json.dumps(serve(line)), file=replies, flush=True)


if __name__ == "__main__":
    main()
