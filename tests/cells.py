"""A small atlas, and everything that is done with one."""

import anndata as ad
import numpy as np
import pandas as pd

import biclusterpy as bc

N_CELLS, N_GENES = 450, 120
KEYS = ["bicluster", "bmf", "nmf", "placed"]
SETS = {"first": [f"S{gene}" for gene in range(15)], "rest": [f"S{gene}" for gene in range(45, N_GENES)]}


def cells(stored=np.asarray):
    """Three kinds of cells with 15 markers each."""
    kinds = np.arange(N_CELLS) % 3
    x = np.random.default_rng(0).poisson(0.05 + 4 * (kinds[:, None] == np.arange(N_GENES) // 15)).astype(np.float32)
    obs = {"kind": pd.Categorical(np.array(list("ABT"))[kinds]), "depth": x.sum(1), "good": np.arange(N_CELLS) > 5}
    return ad.AnnData(
        stored(x),
        pd.DataFrame(obs, pd.Index([f"c{cell}" for cell in range(N_CELLS)], dtype=object)),
        pd.DataFrame({"symbol": [f"S{gene}" for gene in range(N_GENES)]}, [f"g{gene}" for gene in range(N_GENES)]),
    )


def fit_all(adata):
    bc.pp.binarize(adata)
    bc.tl.bmf(adata, 3, n_init=2)
    bc.tl.nmf(adata, 3, n_init=1, mask_obs="good")
    bc.tl.bicluster(adata)
    bc.tl.project(adata, adata, key="bicluster", key_added="placed")
    return adata


def assert_same_members(adata, other, keys=KEYS):
    for key in keys:
        assert len(bc.get.summary(adata, key)) == 3
        for axis in ["obsm", "varm"]:
            np.testing.assert_array_equal(*(getattr(each, axis)[f"{key}_members"] for each in (adata, other)))
