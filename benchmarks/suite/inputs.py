"""Simulated cohorts and cells. Each seed gives data that no setting of the package was chosen on."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

import biclusterpy as bc

SHAPES = {
    "dense": {"small": (50, 5000), "medium": (200, 20_000), "large": (1000, 20_000)},
    "sparse": {"small": (1000, 5000), "medium": (5000, 15_000), "large": (25_000, 20_000)},
}
N_GROUPS = {"small": 4, "medium": 8, "large": 12}
# The shape without a size, on which compiled code is loaded.
TINY = (120, 400)
N_GRADIENTS = 4
MARKER_SHARE = 0.02
SPARSE_MEAN = 0.08

go_bp = cache(bc.datasets.go_bp)


@dataclass
class Data:
    """One matrix with k planted groups of samples, in the forms that the methods take."""

    raw: AnnData
    k: int

    @property
    def label(self) -> str:
        return f"{'Sparse' if sparse.issparse(self.raw.X) else 'Dense'} {self.raw.n_obs:,} × {self.raw.n_vars:,}"

    def with_values(self, x) -> AnnData:
        return AnnData(x, self.raw.obs.copy(), self.raw.var.copy())

    @property
    def x(self):
        return self.raw.X

    @cached_property
    def logs(self):
        return self.x.log1p() if sparse.issparse(self.x) else np.log1p(self.x)

    @cached_property
    def ratios(self):
        return self._layer(bc.pp.log_ratio)

    @cached_property
    def binary(self):
        return self._layer(bc.pp.binarize, method="detected" if sparse.issparse(self.x) else "zscore")

    @cached_property
    def fitted(self) -> AnnData:
        """With the default method's result, and its tests."""
        adata = self.with_values(self.x)
        bc.tl.bicluster(adata)
        bc.tl.associate(adata)
        bc.tl.enrich(adata, go_bp())
        return adata

    def prepare(self) -> None:
        """Make every form now, so that forked contenders share them."""
        for form in ("logs", "ratios", "binary", "fitted"):
            getattr(self, form)

    def _layer(self, make, **options):
        adata = self.with_values(self.x)
        make(adata, key_added="made", **options)
        return adata.layers["made"]


@cache
def simulate(kind: str, size: str | None, seed: int) -> Data:
    """Groups of unequal size with marker genes, over gradients that touch every gene, and unequal depth."""
    (n_obs, n_vars), k = (SHAPES[kind][size], N_GROUPS[size]) if size else (TINY, 2)
    rng = np.random.default_rng(seed)
    shares = np.linspace(1, 3, k)
    groups = rng.permutation(np.searchsorted(shares.cumsum() / shares.sum(), np.arange(n_obs) / n_obs))
    markers = (rng.random((k, n_vars)) < MARKER_SHARE) * rng.gamma(4, 0.45, (k, n_vars))
    gradients, depth = rng.normal(0, 0.12, (N_GRADIENTS, n_vars)), rng.lognormal(0, 0.25, n_obs)
    level = rng.lognormal(0, 1.5, n_vars)

    def rows(part):
        drift = rng.normal(size=(len(part), N_GRADIENTS)) @ gradients
        means = level * depth[part, None] * np.exp(markers[groups[part]] + drift)
        if kind == "dense":
            return (50 * means * rng.lognormal(0, 0.5, means.shape)).astype(np.float32)
        return sparse.csr_matrix(rng.poisson(means * (SPARSE_MEAN / level.mean())), dtype=np.float32)

    parts = [rows(part) for part in np.array_split(np.arange(n_obs), -(-n_obs // 500))]
    symbols = sorted({gene for genes in go_bp().values() for gene in genes})
    symbols += [f"NOVEL{gene}" for gene in range(n_vars - len(symbols))]
    obs = pd.DataFrame({"group": pd.Categorical(groups.astype(str)), "depth": depth}).rename("s{}".format)
    var = pd.DataFrame(index=rng.permutation(symbols)[:n_vars])
    return Data(AnnData(np.vstack(parts) if kind == "dense" else sparse.vstack(parts), obs, var), k)
