"""Optuna's samplers on the test problems of objectives.py."""

import functools
import json
import time
from collections.abc import Iterator

import greenlet  # noqa: F401  Optuna takes a slow path without it.
import numpy as np
import optuna
from optuna.samplers import BaseSampler, GPSampler, TPESampler

from job import Array, Job, Way
from objectives import FUNCTIONS


def _sampler(job: Job) -> BaseSampler:
    def constraints(trial: optuna.trial.FrozenTrial) -> list[float]:
        return list(trial.user_attrs["constraints"])

    build = {
        "GP": GPSampler,
        "GP, deterministic": functools.partial(GPSampler, deterministic_objective=True),
        "TPE": TPESampler,
        "TPE, multivariate": functools.partial(TPESampler, multivariate=True),
    }[job.text["sampler"]]
    return build(
        seed=int(job.numbers["seed"]), constraints_func=constraints if job.numbers["constraints"] else None
    )


def _suggest(trial: optuna.Trial, name: str, kind: str, low: float, high: float) -> float:
    if kind == "categorical":
        return float(trial.suggest_categorical(name, range(int(high) + 1)))
    if kind.endswith("integer"):
        return float(trial.suggest_int(name, int(low), int(high), log=kind.startswith("log")))
    return float(trial.suggest_float(name, low, high, log=kind == "log"))


def _study(job: Job, draws: Array) -> list[float]:
    """Makes a call for each draw of the noise."""
    inputs = json.loads(job.text["inputs"])
    count = int(job.numbers["objectives"])

    def call(trial: optuna.Trial) -> list[float]:
        x = [_suggest(trial, f"x{i}", d["Kind"], d["Low"], d["High"]) for i, d in enumerate(inputs)]
        truth = np.atleast_1d(FUNCTIONS[job.text["function"]](np.array(x)))
        trial.set_user_attr("row", [*x, *truth])
        trial.set_user_attr("constraints", truth[count:].tolist())
        spread = job.numbers["noise"] + job.numbers["relative noise"] * truth[:count]
        return list(truth[:count] + spread * draws[trial.number])

    start = time.process_time()
    study = optuna.create_study(sampler=_sampler(job), directions=["minimize"] * count)
    study.optimize(call, n_trials=len(draws))
    seconds = time.process_time() - start
    return [seconds, *(v for trial in study.best_trials for v in trial.user_attrs["row"])]


_warm: set[str] = set()


def minimise(job: Job) -> Iterator[Way]:
    """Answers with the CPU time, and then each best trial's point and true outcomes."""
    from worker import use_threads

    optuna.logging.set_verbosity(optuna.logging.WARNING)  # no line for each trial
    draws = job.arrays["draws"]
    if job.text["sampler"] not in _warm:  # keeps the imports and first calls out of the times
        _warm.add(job.text["sampler"])
        _study(job, draws[:12])
    use_threads(1)
    yield Way(lambda: _study(job, draws))
