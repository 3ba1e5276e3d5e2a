"""Products of one block with a thin dense factor."""

import numpy as np

from biclusterpy._core.arrays import Array, Block


def product(block: Block, right: Array) -> Array:
    """`block @ right`, in float32."""
    return block @ np.ascontiguousarray(right, dtype=np.float32)


def transposed_product(block: Block, left: Array) -> Array:
    """`block.T @ left`, in float32."""
    return block.T @ np.ascontiguousarray(left, dtype=np.float32)
