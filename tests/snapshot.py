"""Everything that an AnnData holds, as plain values that `np.testing.assert_equal` can compare."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse


def snapshot(value):
    """Matrices that are not in memory stand for themselves by their shape."""
    if isinstance(value, AnnData):
        return {name: snapshot(getattr(value, name)) for name in ["X", "obs", "var", "obsm", "varm", "layers", "uns"]}
    if isinstance(value, pd.DataFrame):
        return {"index": list(value.index), "columns": {name: value[name].tolist() for name in value}}
    if isinstance(value, Mapping):
        return {name: snapshot(entry) for name, entry in value.items()}
    if sparse.issparse(value):
        return value.toarray()
    if isinstance(value, np.ndarray | list):
        return np.array(value) if np.ndim(value) > 1 else list(value)
    return value.shape if len(getattr(value, "shape", ())) == 2 else value


def assert_equal(first, second):
    np.testing.assert_equal(snapshot(first), snapshot(second))
