"""Forecasts of many series by one of statsforecast's models, which is told the season.

"y" holds the series end to end, and "lengths" the rows of each. The answer has the mean and the
bounds of the 95% interval, for each step of each series.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from job import Array, Job, Way


def in_statsforecast(job: Job) -> Iterator[Way]:
    from statsforecast.models import MSTL, AutoETS, AutoTheta

    season, horizon = int(job.numbers["season"]), int(job.numbers["horizon"])
    model = {
        "AutoETS": partial(AutoETS, season_length=season),
        "AutoTheta": partial(AutoTheta, season_length=season),
        "MSTL": partial(MSTL, season_length=season),
        "MSTL with a week": partial(MSTL, season_length=[season, 7 * season]),
    }[job.text["model"]]
    ends = np.cumsum(job.arrays["lengths"].ravel()).astype(int)
    series = np.split(job.arrays["y"].ravel(), ends[:-1])

    def forecast(y: Array) -> Array:
        result = model().forecast(y=y, h=horizon, level=[95])
        return np.column_stack([result["mean"], result["lo-95"], result["hi-95"]])

    def run() -> ArrayLike:
        return np.concatenate([forecast(y) for y in series])

    forecast(series[0])  # so that no compiling is timed
    yield Way(run)
