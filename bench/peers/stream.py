"""A Matérn 5/2 model of all rows but the last, which then changes or travels.

The job's "work" is "append", which adds the last row; "refit", which also drops
the first; or "pickle". Each answers with the mean and latent variance at "at".
"""

import pickle
from collections.abc import Iterator
from functools import partial

from numpy.typing import ArrayLike

from job import Job, Way


def in_scikit_learn(job: Job) -> Iterator[Way]:
    import sklearn
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import Matern

    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
    x, y = job.arrays["x"], job.arrays["y"].ravel()
    kernel = job.numbers["variance"] * Matern(job.numbers["length"], nu=2.5)
    model = GaussianProcessRegressor(kernel, alpha=job.numbers["noise"], optimizer=None).fit(x[:-1], y[:-1])

    def run() -> ArrayLike:
        changed = (
            model.fit(x[1:], y[1:]) if job.text["work"] == "refit" else pickle.loads(pickle.dumps(model, 5))
        )
        mean, deviation = changed.predict(job.arrays["at"], return_std=True)
        return [mean, deviation**2]

    yield Way(run)


def in_gpytorch(job: Job) -> Iterator[Way]:
    import gpytorch
    import torch
    from gpytorch import kernels, settings

    x, y, at = (torch.as_tensor(job.arrays[name]) for name in ("x", "y", "at"))

    class Model(gpytorch.models.ExactGP):
        def forward(self, x: torch.Tensor) -> gpytorch.distributions.MultivariateNormal:
            return gpytorch.distributions.MultivariateNormal(x.new_zeros(len(x)), self.kernel(x))

    def append(model: Model, cached: bool) -> ArrayLike:
        with (
            torch.no_grad(),
            settings.max_cholesky_size(len(x)),
            settings.debug(False),
            settings.fast_pred_var(cached),
        ):
            if model.prediction_strategy is None:
                model(at)  # fills the caches
            posterior = model.get_fantasy_model(x[-1:], y[-1])(at)
            return [posterior.mean.numpy(), posterior.variance.numpy()]

    for cached in (True, False):
        model = Model(x[:-1], y[:-1, 0], gpytorch.likelihoods.GaussianLikelihood())
        model.kernel = kernels.ScaleKernel(kernels.MaternKernel(2.5))
        model.double().eval()
        model.kernel.base_kernel.lengthscale = x.new_tensor(job.numbers["length"])
        model.kernel.outputscale = x.new_tensor(job.numbers["variance"])
        model.likelihood.noise = x.new_tensor(job.numbers["noise"])
        append(model, cached)
        yield Way(partial(append, model, cached))
