"""Distributions whose Bayes classifier is known, for the rates of dyadic trees."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.stats import qmc

_TEST_POINTS = 2**20


def sine(u):
    """A smooth surface over the first coordinates."""
    return 0.5 + 0.25 * np.sin(2 * np.pi * u).mean(axis=1)


def rough(u):
    """Weierstrass's curve, with Hölder exponent one half."""
    waves = (2 ** (-k / 2) * np.sin(2**k * 2 * np.pi * u[:, 0] + k**2) for k in range(18))
    return 0.5 + 0.1 * sum(waves)


def with_noise_columns(u, rng):
    return np.hstack([u, rng.random((len(u), 8))])


def in_ten_dimensions(u, rng):
    """A tilted plane in the unit cube: every column is a mixture of the two coordinates."""
    angles = np.pi * (np.arange(10) + 0.5) / 10
    directions = np.array([np.cos(angles), np.sin(angles)])
    return 0.5 + (u - 0.5) @ (directions / np.abs(directions).sum(axis=0))


@dataclass(frozen=True)
class Problem:
    """Uniform points, labelled by their side of a surface.

    With ``kappa=1`` a tenth of the labels are flipped. With ``kappa=2`` the chance of a label
    passes through one half linearly.
    """

    dimension: int = 2
    surface: Callable = sine
    gamma: float = 1.0
    kappa: int = 1
    embed: Callable = lambda u, rng: u

    @property
    def exponent(self):
        """Of the minimax rate, for a boundary that is no smoother than Lipschitz."""
        return -self.kappa / (2 * self.kappa + (self.dimension - 1) / self.gamma - 1)

    def margin(self, u):
        """``2 P(y = 1) - 1``."""
        height = u[:, -1] - self.surface(u[:, :-1])
        return 0.8 * np.sign(height) if self.kappa == 1 else np.clip(4 * height, -1, 1)

    def draw(self, n_rows, seed):
        rng = np.random.default_rng([seed, n_rows])
        u = rng.random((n_rows, self.dimension))
        y = rng.random(n_rows) < (1 + self.margin(u)) / 2
        return self.embed(u, rng), y

    def excess_risk_meter(self):
        """A function of a fitted model, by quadrature on Sobol points with the known margin."""
        u = qmc.Sobol(self.dimension, seed=0).random(_TEST_POINTS)
        X, margin = self.embed(u, np.random.default_rng(0)), self.margin(u)
        return lambda model: float(np.mean(np.abs(margin) * (model.predict(X) != (margin > 0))))
