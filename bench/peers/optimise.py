"""Optuna's GP sampler on the test functions of optimise.go."""

import functools
from collections.abc import Callable, Iterator

import numpy as np

from job import Array, Job, Way


def _branin(x: Array) -> float:
    valley = x[1] - 5.1 * x[0] ** 2 / (4 * np.pi**2) + 5 * x[0] / np.pi - 6
    return float(valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x[0]) + 10)


def _hartmann(x: Array, wells: Array) -> float:
    """Each row of wells is a depth, six rates and a center."""
    return float(-wells[:, 0] @ np.exp(-(wells[:, 1:7] * (x - wells[:, 7:]) ** 2).sum(axis=1)))


def _camel(x: Array) -> float:
    a, b = x
    return float((4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + (4 * b**2 - 4) * b**2)


def _goldstein_price(x: Array) -> float:
    a, b = x
    first = 1 + (a + b + 1) ** 2 * (19 - 14 * a + 3 * a**2 - 14 * b + 6 * a * b + 3 * b**2)
    return float(
        first * (30 + (2 * a - 3 * b) ** 2 * (18 - 32 * a + 12 * a**2 + 48 * b - 36 * a * b + 27 * b**2))
    )


def _levy(x: Array) -> float:
    w = 1 + (x - 1) / 4
    middle = ((w[:-1] - 1) ** 2 * (1 + 10 * np.sin(np.pi * w[:-1] + 1) ** 2)).sum()
    return float(np.sin(np.pi * w[0]) ** 2 + middle + (w[-1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[-1]) ** 2))


FUNCTIONS: dict[str, Callable[..., float]] = {
    "Branin": _branin,
    "Hartmann-6": _hartmann,
    "Camel": _camel,
    "Goldstein-Price": _goldstein_price,
    "Styblinski-Tang-3": lambda x: (x**4 - 16 * x**2 + 5 * x).sum() / 2,
    "Rosenbrock-4": lambda x: (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum(),
    "Levy-4": _levy,
    "Ackley-5": lambda x: (
        20 + np.e - 20 * np.exp(-np.sqrt((x**2).mean()) / 5) - np.exp(np.cos(2 * np.pi * x).mean())
    ),
}


def _study(f: Callable[[Array], float], bounds: Array, evaluations: int, seed: int) -> list[float]:
    import greenlet  # noqa: F401  Optuna takes a slow path without it.
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.GPSampler(seed=seed))
    study.optimize(
        lambda trial: f(
            np.array([trial.suggest_float(f"x{i}", low, high) for i, (low, high) in enumerate(bounds)])
        ),
        n_trials=evaluations,
    )
    return [study.best_value, *study.best_params.values()]


@functools.cache
def _warm_up() -> None:
    """Keeps the imports and first calls out of the timed runs."""
    _study(_branin, np.array([[0.0, 1.0]] * 2), 12, 0)


def minimise(job: Job) -> Iterator[Way]:
    """Answers with the best value, and then its point."""
    from worker import use_threads

    arrays = dict(job.arrays)
    bounds = arrays.pop("bounds")
    f = functools.partial(FUNCTIONS[job.text["function"]], **arrays)
    _warm_up()
    use_threads(int(job.numbers["threads"]))
    yield Way(lambda: _study(f, bounds, int(job.numbers["evaluations"]), int(job.numbers["seed"])))
