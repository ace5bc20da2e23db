"""What a suite's function takes and yields."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Job:
    """The input of one case. Every array has two dimensions."""

    arrays: dict[str, Array]
    numbers: dict[str, float]
    text: dict[str, str]


@dataclass(frozen=True)
class Way:
    """One way for a peer to do a job.

    Only run is timed, and it returns the answer. The time of idle, which makes
    the same calls on no data, is taken off.
    """

    run: Callable[[], ArrayLike]
    idle: Callable[[], ArrayLike] | None = None
