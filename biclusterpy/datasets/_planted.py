"""What the simulators share."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from anndata import AnnData

from biclusterpy import _store
from biclusterpy._core.arrays import Array
from biclusterpy._core.biclusters import Biclusters


def with_truth(values: Array, truth: Biclusters, params: Mapping[str, Any]) -> AnnData:
    """Simulated values as an AnnData that holds what was planted."""
    adata = AnnData(values.astype(np.float32))
    adata.obs_names = [f"sample{row}" for row in range(adata.n_obs)]
    adata.var_names = [f"gene{column}" for column in range(adata.n_vars)]
    _store.write(adata, _store.TRUTH, truth, method=_store.TRUTH, params=params)
    return adata
