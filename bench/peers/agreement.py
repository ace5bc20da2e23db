"""scikit-learn's posterior for a kernel in krige's text form, which is also a Python expression."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from job import Array, Job, Way


def _matern(nu: float, *lengths: float) -> kernels.Kernel:
    return kernels.Matern(lengths, nu=nu)


KERNELS = {
    "rbf": lambda *lengths: kernels.RBF(lengths),
    "matern12": partial(_matern, 0.5),
    "matern32": partial(_matern, 1.5),
    "matern52": partial(_matern, 2.5),
    "rq": lambda length, alpha: kernels.RationalQuadratic(length, alpha),
    "periodic": lambda length, period: kernels.ExpSineSquared(length, period),
    "linear": lambda: kernels.DotProduct(0, "fixed"),
}


def posterior(job: Job) -> Iterator[Way]:
    """Answers with the means, the latent variances, the log likelihood and its gradient."""
    x, y, at = job.arrays["x"], job.arrays["y"].ravel(), job.arrays["at"]
    noise = job.numbers["noise"]
    kernel = eval(job.text["kernel"], {"__builtins__": {}, **KERNELS})

    def run() -> Array:
        model = GaussianProcessRegressor(kernel, alpha=noise, optimizer=None).fit(x, y)
        mean, deviation = model.predict(at, return_std=True)
        noisy = kernel + kernels.WhiteKernel(noise)
        model = GaussianProcessRegressor(noisy, alpha=0, optimizer=None).fit(x, y)
        likelihood, gradient = model.log_marginal_likelihood(noisy.theta, eval_gradient=True)
        names = [h.name for h in noisy.hyperparameters if not h.fixed for _ in range(h.n_elements)]
        for i, name in enumerate(names):
            if name.endswith("alpha"):  # scikit-learn puts it before the length
                gradient[[i, i + 1]] = gradient[[i + 1, i]]
        return np.concatenate([mean, deviation**2, [likelihood], gradient])

    yield Way(run)
