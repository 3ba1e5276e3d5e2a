"""Scores of results, in float64: scikit-learn's own loss, summed in float32, is off by more than methods differ."""

import numpy as np
from scipy import sparse

from biclusterpy._core.arrays import jaccard, one_hot
from suite.contest import Quality

VALUES_AT_ONCE = 2**17


def squared_error(x, w, h):
    x, w, h = x.astype(float), w.astype(float), h.astype(float)
    values = x.data if sparse.issparse(x) else x.ravel()
    return values @ values - 2 * (w * (x @ h)).sum() + ((w.T @ w) * (h.T @ h)).sum()


def divergence(x, w, h):
    x, w, h = sparse.coo_array(x), w.astype(float), h.astype(float)
    total = w.sum(0) @ h.sum(0)
    for first in range(0, x.nnz, VALUES_AT_ONCE):
        rows, columns, values = (part[first : first + VALUES_AT_ONCE] for part in (x.row, x.col, x.data))
        fitted = np.maximum(np.einsum("ij,ij->i", w.take(rows, 0), h.take(columns, 0)), 1e-12)
        total += values @ (np.log(values / fitted) - 1)
    return total


def _lowest_losses(data, survey):
    """Summed over the ranks, from our table or from a peer's fits."""
    if isinstance(survey, list):
        return sum(min(squared_error(data.logs, *fit) for fit in fits) for fits in survey)
    return survey["loss"].sum()


def _recovery(data, result):
    """Each planted group's Jaccard index with its best bicluster, averaged."""
    return jaccard(one_hot(data.raw.obs["group"].cat.codes.to_numpy(), data.k), result[0] > 0).max(1, initial=0).mean()


NMF_LOSS = Quality("loss", lambda data, fit: squared_error(data.logs, *fit), 0.002)
KL_LOSS = Quality("loss", lambda data, fit: divergence(data.x, *fit), 0.002)
BMF_ERROR = Quality("error", lambda data, fit: squared_error(data.binary, *fit), 0.002)
SURVEY_LOSS = Quality("loss", _lowest_losses, 0.002)
RECOVERY = Quality("match", _recovery, 0.02, is_loss=False)
