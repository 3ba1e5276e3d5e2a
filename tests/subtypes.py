"""Expression with planted groups, on each scale that users bring."""

import numpy as np
from anndata import AnnData
from scipy import sparse

from biclusterpy._core.arrays import jaccard


def planted(seed, sizes=(40, 20, 6), n_samples=120, n_genes=1500, n_markers=25, shift=4.0):
    """Unit noise with overlapping groups; every fourth marker is down. Also who is in each group, and the signs."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n_samples, n_genes))
    samples, signs = np.zeros((n_samples, len(sizes)), bool), np.zeros((n_genes, len(sizes)), int)
    for group, size in enumerate(sizes):
        samples[rng.choice(n_samples, size, replace=False), group] = True
        signs[group * n_markers : (group + 1) * n_markers, group] = np.resize([1, 1, 1, -1], n_markers)
    return x + shift * samples @ signs.T, samples, signs


def measured(z, scale, seed=0):
    """As an instrument would report it, with unequal genes and samples."""
    rng = np.random.default_rng(seed)
    logged = 0.4 * z + rng.normal(8, 1.2, z.shape[1])
    depth = rng.lognormal(0, 0.5, (len(z), 1))
    return {
        "log": lambda: logged + np.log2(depth),
        "ratio": lambda: logged - np.median(logged, axis=0),
        "intensity": lambda: np.maximum(2**logged * depth, 20),
        "tpm": lambda: 1e6 * 2**logged / (2**logged).sum(1, keepdims=True),
        "counts": lambda: rng.poisson(2**logged * depth * (np.arange(z.shape[1]) < z.shape[1] - 5)),
        "binary": lambda: z > 2,
    }[scale]()


def cells(seed, n_cells, shares=(0.5, 0.3, 0.18, 0.02), n_genes=1200, n_markers=30):
    """Sparse counts of unequal depth, and each cell's type."""
    rng = np.random.default_rng(seed)
    rates = np.tile(rng.lognormal(-2.8, 1.1, n_genes), (len(shares), 1))
    for kind, row in enumerate(rates):
        row[kind * n_markers : (kind + 1) * n_markers] += 2
    kinds = rng.choice(len(shares), n_cells, p=shares)
    counts = rng.poisson(rates[kinds] * rng.lognormal(0, 0.3, (n_cells, 1)))
    return AnnData(sparse.csr_matrix(counts, dtype=np.float32)), kinds[:, None] == np.arange(len(shares))


def best_matches(truth, found):
    """The Jaccard index of each true group with the nearest one found."""
    return jaccard(truth, np.asarray(found)).max(1, initial=0)
