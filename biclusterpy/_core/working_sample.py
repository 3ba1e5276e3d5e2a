"""The rows that a method holds in memory for its restarts and most of its iterations."""

import numpy as np

from biclusterpy._core.matrix import LocalMatrix, Matrix

MOST_VALUES = 2**23
FEWEST_ROWS = 2000
ROWS_PER_FACTOR = 20


def working_sample(matrix: Matrix, rng: np.random.Generator, k: int = 1) -> Matrix:
    """All rows of a cohort, or a random part of an atlas. Which depends on the content, not on the storage."""
    n_rows = matrix.shape[0]
    per_row = max(matrix.summary.n_nonzero / n_rows, 64)
    wanted = max(FEWEST_ROWS, ROWS_PER_FACTOR * k, int(MOST_VALUES / per_row))
    if n_rows > wanted:
        return LocalMatrix(matrix.sample(wanted, rng)[1])
    return matrix.kept() if matrix.in_memory else LocalMatrix(matrix.rows())
