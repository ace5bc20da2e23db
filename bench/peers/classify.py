"""scikit-learn's Gaussian process classifier."""

from collections.abc import Iterator

import numpy as np
from sklearn.gaussian_process import GaussianProcessClassifier, kernels

from job import Array, Job, Way


def fit(job: Job) -> Iterator[Way]:
    """Answers with the log likelihood, and then the probabilities, row by row."""
    x, y, at = job.arrays["x"], job.arrays["y"].ravel(), job.arrays["at"]

    def run() -> Array:
        model = GaussianProcessClassifier(1.0 * kernels.RBF(1.0), copy_X_train=False).fit(x, y)
        return np.concatenate([[model.log_marginal_likelihood_value_], model.predict_proba(at).ravel()])

    yield Way(run)
