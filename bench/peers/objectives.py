"""The test problems of objectives.go. Each returns its objectives, and then its constraints."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from job import Array

# Each row is a depth, six rates and a center.
WELLS = np.array(
    [
        [1, 10, 3, 17, 3.5, 1.7, 8, 0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886],
        [1.2, 0.05, 10, 17, 0.1, 8, 14, 0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991],
        [3, 3, 3.5, 1.7, 10, 17, 8, 0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650],
        [3.2, 17, 8, 0.05, 10, 0.1, 14, 0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381],
    ]
)


def _branin(x: Array) -> float:
    valley = x[1] - 5.1 * x[0] ** 2 / (4 * np.pi**2) + 5 * x[0] / np.pi - 6
    return float(valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x[0]) + 10)


def _hartmann(x: Array) -> float:
    return float(-WELLS[:, 0] @ np.exp(-(WELLS[:, 1:7] * (x - WELLS[:, 7:]) ** 2).sum(axis=1)))


def _corner_and_dip(x: Array) -> float:
    distance = ((x - [0.7, 0.6, 0.75]) ** 2).sum()
    return float((0.5 + x.mean()) * (1 - np.exp(-distance / (2 * 0.1**2))))


def _levy(x: Array) -> float:
    w = 1 + (x - 1) / 4
    middle = ((w[:-1] - 1) ** 2 * (1 + 10 * np.sin(np.pi * w[:-1] + 1) ** 2)).sum()
    return float(np.sin(np.pi * w[0]) ** 2 + middle + (w[-1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[-1]) ** 2))


def _ellipsoid(x: Array) -> float:
    index = np.arange(len(x))
    offset = x - 3 * np.sin(index + 1)
    return float(100.0 ** (-index / index[-1]) @ (offset + np.roll(offset, -1) / 2) ** 2)


def _ackley(x: Array) -> float:
    return float(20 + np.e - 20 * np.exp(-np.sqrt((x**2).mean()) / 5) - np.exp(np.cos(2 * np.pi * x).mean()))


def _service(x: Array) -> float:
    workers, pool, batch, cache, gc, timeout, queue, prefetch, tracing = x[:9]
    codec, scheduler, keep_alive = (int(v) for v in x[9:])
    latency = 5 + 15 / workers + workers * [0.3, 0.15, 0.45][scheduler] + [0, 1.5, 0.5][scheduler]
    latency += 20 / pool + 0.03 * pool + 0.05 * max(0, workers - pool)
    latency += [6, 9, 12, 20][codec] / math.sqrt(batch) + batch * [0.08, 0.02, 0.012, 0.006][codec]
    latency += 10 / (1 + cache / 200) + (cache * (1 + gc / 100) / 3000) ** 2 + 150 / gc
    latency += 8 * math.exp(-timeout / 15) + 0.004 * timeout + 3 / queue + 0.05 * queue
    return float(latency + 0.1 * (prefetch - 3) ** 2 + 0.3 * tracing + [2, 0][keep_alive])


def _training(x: Array) -> float:
    rate, momentum, decay, dropout, layers, width = x[:6]
    method, activation = (int(v) for v in x[6:])
    step = math.log10(rate / (1 - momentum)) - [-0.5, -2, -3][method]
    loss = 0.1 * math.log1p(step**2) + 0.05 * max(0, step) ** 3 + 0.02 * (math.log10(1 - momentum) + 1.3) ** 2
    loss += 0.01 * (math.log10(decay) + 4) ** 2 + 0.5 * (dropout - 0.25) ** 2
    loss += 0.02 * math.log2(layers * width / 1024) ** 2 + 0.004 * (layers - 4) ** 2
    return float(loss + [0.06, 0, 0.02][method] + [0.03, 0, 0.05, 0.01][activation])


def _gramacy(x: Array) -> list[float]:
    a, b = x
    return [a + b, 1.5 - a - 2 * b - math.sin(2 * math.pi * (a**2 - 2 * b)) / 2, a**2 + b**2 - 1.5]


def _vessel(x: Array) -> list[float]:
    shell, head, radius, length = x
    cost = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
    cost += shell**2 * (3.1661 * length + 19.84 * radius)
    volume = math.pi * radius**2 * (length + 4 * radius / 3)
    return [cost, 0.0193 * radius - shell, 0.00954 * radius - head, 1296000 - volume]


def _branin_currin(x: Array) -> list[float]:
    a, b = x
    decay = math.exp(-0.5 / b) if b > 0 else 0
    ratio = np.polyval([2300, 1900, 2092, 60], a) / np.polyval([100, 500, 4, 20], a)
    return [_branin(15 * x - [5, 0]), float((1 - decay) * ratio)]


def _dtlz2(x: Array) -> list[float]:
    radius = 1 + ((x[1:] - 0.5) ** 2).sum()
    return [radius * math.cos(x[0] * math.pi / 2), radius * math.sin(x[0] * math.pi / 2)]


FUNCTIONS: dict[str, Callable[[Array], ArrayLike]] = {
    "Branin": _branin,
    "Hartmann-6": _hartmann,
    "Corner and dip": _corner_and_dip,
    "Levy-10": _levy,
    "Noisy Branin": _branin,
    "Noisy service": _service,
    "Gramacy": _gramacy,
    "Branin-Currin": _branin_currin,
    "Rosenbrock-4": lambda x: (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum(),
    "Ellipsoid-20": _ellipsoid,
    "Ackley-5": _ackley,
    "Styblinski-Tang-3": lambda x: (x**4 - 16 * x**2 + 5 * x).sum() / 2,
    "Noisy Hartmann-6": _hartmann,
    "Training": _training,
    "Pressure vessel": _vessel,
    "DTLZ2-5": _dtlz2,
}
