"""What synthetic traders hold."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pabm.arrays import Floats, Ints

_HOLDINGS = 3
_MADE_UP_STOCKS = 20
_SECTORS = 5


@dataclass(frozen=True, eq=False)
class Portfolios:
    stocks: Ints  # [agents, holdings], the largest holding first
    shares: Floats  # [agents, holdings]
    loadings: Floats
    """[stocks, factors], whose products with each other are the stocks' covariances."""

    def directions(self, agents: Ints) -> Floats:
        """[chosen, factors] unit vectors whose products are the correlations of the portfolios' returns."""
        exposure = np.einsum("ah,ahf->af", self.shares[agents], self.loadings[self.stocks[agents]])
        return np.asarray(exposure / np.linalg.norm(exposure, axis=1, keepdims=True).clip(1e-12))


def draw_portfolios(size: int, returns: pd.DataFrame | None, random: np.random.Generator) -> Portfolios:
    """A few stocks each, some far more popular than others."""
    values, vectors = np.linalg.eigh(_covariance(returns))
    popularity = random.permutation(1 / np.sqrt(np.arange(1, len(values) + 1)))
    stocks = random.choice(len(values), (size, _HOLDINGS), p=popularity / popularity.sum())
    shares = -np.sort(-random.dirichlet(np.ones(_HOLDINGS), size), axis=1)
    return Portfolios(stocks, shares, vectors * np.sqrt(values.clip(0)))


def _covariance(returns: pd.DataFrame | None) -> Floats:
    """Of the returns where they tell any, and else of a made-up market with a few sectors."""
    if returns is not None and len(returns) > 2:
        covariance: Floats = returns.select_dtypes("number").cov().fillna(0).to_numpy(float)
        if covariance.any():
            return covariance
    sector = np.arange(_MADE_UP_STOCKS) % _SECTORS
    return np.asarray(0.3 + 0.3 * (sector[:, None] == sector) + 0.4 * np.eye(_MADE_UP_STOCKS))
