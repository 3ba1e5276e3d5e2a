"""Log ratios to each gene's median, floored at 0 (Dueck et al. 2005, section 3)."""

import warnings

import numpy as np
from scipy import sparse

from biclusterpy._core.arrays import Array, Block, as_block, dense, stored_values, with_values
from biclusterpy._core.matrix import Matrix
from biclusterpy._core.memory import require_memory
from biclusterpy._core.parallel import parallel_map

MEDIAN_CELLS = 2**22


def log_ratios(matrix: Matrix, pseudocount: float) -> Matrix:
    """Zeros stay zero, so a sparse block stays sparse; NaN stays NaN."""
    require_memory(
        24.0 * matrix.summary.n_nonzero,
        f"The log ratio of {matrix.shape[0]:,} samples × {matrix.shape[1]:,} genes",
        "Its medians need whole genes in memory: take a subset of the samples or genes first.",
    )
    medians = _median_logs(matrix.rows(), pseudocount)

    def change(block: Block) -> Block:
        is_sparse = sparse.issparse(block)
        ratios = _log(stored_values(block), pseudocount) - (medians[block.indices] if is_sparse else medians)
        np.maximum(ratios, 0, out=ratios)
        return as_block(with_values(block, ratios).copy()) if is_sparse else ratios

    return matrix.transform(change)


def _log(values: Array, pseudocount: float) -> Array:
    return np.log2(values + np.float32(pseudocount))


def _median_logs(values: Block, pseudocount: float) -> Array:
    """Genes that are mostly zero need no sorting; the others are made dense a few at a time."""
    n_samples, n_genes = values.shape
    medians, genes = np.zeros(n_genes, np.float32), np.arange(n_genes)
    if sparse.issparse(values):
        values = values.tocsc()
        medians[:] = _log(medians, pseudocount)
        genes = np.flatnonzero(2 * np.diff(values.indptr) >= n_samples)

    def fill(some: Array) -> None:
        logs = _log(dense(values[:, some]), pseudocount)
        medians[some] = (np.nanmedian if np.isnan(logs).any() else np.median)(logs, 0)

    step = max(1, MEDIAN_CELLS // n_samples)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "All-NaN slice")
        list(parallel_map(fill, np.split(genes, range(step, len(genes), step))))
    return medians
