"""What one pass tells about a matrix: enough to validate it and to recognize its scale."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from biclusterpy._core.arrays import Array, Block, Mask, stored_values
from biclusterpy._core.parallel import kernel


@dataclass(frozen=True)
class Summary:
    """Statistics of the values that are not NaN."""

    column_min: Array
    column_max: Array
    column_sum: Array
    column_squares: Array
    column_missing: Array
    row_sum: Array
    varying_rows: Mask
    n_nonzero: int
    whole: bool

    @property
    def varying_columns(self) -> Mask:
        return self.column_max > self.column_min

    @property
    def minimum(self) -> float:
        return float(self.column_min.min())

    @property
    def maximum(self) -> float:
        return float(self.column_max.max())

    @property
    def n_missing(self) -> int:
        return int(self.column_missing.sum())

    @property
    def binary(self) -> bool:
        return self.whole and self.minimum >= 0 and self.maximum <= 1

    @property
    def squared_norm(self) -> float:
        return float(self.column_squares.sum())


def summarize(block: Block) -> Summary:
    n_rows, n_columns = block.shape
    values = stored_values(block).ravel()
    if sparse.issparse(block):
        indices, indptr = block.indices, block.indptr
    else:
        indices, indptr = np.empty(0, np.int32), np.arange(0, values.size + 1, n_columns, dtype=np.int32)
    columns = np.zeros((n_columns, 6))
    columns[:, :2] = np.inf, -np.inf
    row_sum, varying_rows = np.zeros(n_rows), np.zeros(n_rows, bool)
    n_nonzero, whole = _scan(values, indices, indptr, columns, row_sum, varying_rows)
    low, high, total, squares, missing, stored = columns.T
    has_zeros = stored < n_rows
    low, high = np.where(has_zeros, np.minimum(low, 0), low), np.where(has_zeros, np.maximum(high, 0), high)
    return Summary(low, high, total, squares, missing, row_sum, varying_rows, n_nonzero, whole)


def merge_summaries(top: Summary, bottom: Summary) -> Summary:
    return Summary(
        np.minimum(top.column_min, bottom.column_min),
        np.maximum(top.column_max, bottom.column_max),
        top.column_sum + bottom.column_sum,
        top.column_squares + bottom.column_squares,
        top.column_missing + bottom.column_missing,
        np.concatenate([top.row_sum, bottom.row_sum]),
        np.concatenate([top.varying_rows, bottom.varying_rows]),
        top.n_nonzero + bottom.n_nonzero,
        top.whole and bottom.whole,
    )


@kernel
def _scan(
    values: Array, indices: Array, indptr: Array, columns: Array, row_sum: Array, varying_rows: Mask
) -> tuple[int, bool]:
    """Without `indices`, every row is stored in full."""
    n_nonzero, whole, full = 0, True, len(indices) == 0
    for row in range(len(row_sum)):
        start, stop = indptr[row], indptr[row + 1]
        low, high = (0.0, 0.0) if stop - start < len(columns) else (np.inf, -np.inf)
        total = 0.0
        for position in range(start, stop):
            value = np.float64(values[position])
            column = position - start if full else indices[position]
            columns[column, 5] += 1
            if np.isnan(value):
                columns[column, 4] += 1
                continue
            columns[column, 0] = min(columns[column, 0], value)
            columns[column, 1] = max(columns[column, 1], value)
            columns[column, 2] += value
            columns[column, 3] += value * value
            low, high, total = min(low, value), max(high, value), total + value
            n_nonzero += value != 0
            whole &= value == np.floor(value)
        row_sum[row], varying_rows[row] = total, high > low
    return n_nonzero, whole
