"""Boosted trees, which is what people use on a large table."""

from collections.abc import Iterator

import numpy as np

from job import Array, Job, Way


def lightgbm(job: Job) -> Iterator[Way]:
    """63 leaves, a rate of 0.05 and up to 3000 rounds, stopped early on a tenth of the rows."""
    import lightgbm as lgb

    x, y, at = job.arrays["x"], job.arrays["y"].ravel(), job.arrays["at"]

    def run() -> Array:
        held, kept = np.split(np.random.default_rng(0).permutation(len(y)), [len(y) // 10])
        model = lgb.train(
            {"objective": "l2", "num_leaves": 63, "learning_rate": 0.05, "verbose": 0},
            lgb.Dataset(x[kept], y[kept]),
            num_boost_round=3000,
            valid_sets=[lgb.Dataset(x[held], y[held])],
            callbacks=[lgb.early_stopping(100, verbose=False)],
        )
        return np.asarray(model.predict(at), np.float64)

    yield Way(run)
