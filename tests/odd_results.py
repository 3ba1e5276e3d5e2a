"""Results that plots and the report must cope with."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

import biclusterpy as bc

AWKWARD = ["$x^$ or $5", "<script>alert(1)</script>", "Müller & β-Zelle", "_hidden", "a\\$b\x01\n", "long" * 30]


def planted(k=3, **options):
    adata = bc.datasets.prelic(k, **{"noise": 0.1, "overlap": 2, **options})
    adata.obs["group"] = pd.Categorical(np.where(adata.obsm["truth_members"][:, 0], "case", "control"))
    return adata


def with_values(change):
    adata = planted()
    adata.X = change(np.asarray(adata.X))
    return adata


def with_members(samples, genes):
    adata = planted()
    bc.tl.from_members(adata, samples(adata.obsm["truth_members"]), genes(adata.varm["truth_members"]), key_added="b")
    return adata


def awkward_names():
    adata = planted()
    adata.obs_names = [f"{AWKWARD[i % len(AWKWARD)]}{i}" for i in range(adata.n_obs)]
    adata.var["symbol"] = [f"{AWKWARD[i % len(AWKWARD)]}{i}" for i in range(adata.n_vars)]
    adata.obs["group"] = [AWKWARD[i % len(AWKWARD)] for i in range(adata.n_obs)]
    return adata


def with_group(values):
    adata = planted()
    adata.obs["group"] = values(adata.n_obs)
    return adata


def with_gaps(values):
    values = values.copy()
    values[::3, ::2] = values[:, 1] = values[4] = np.nan
    return values


CASES = {
    "intensities": lambda: with_values(lambda x: 20 + 2 ** (10 * x)),
    "counts": lambda: with_values(lambda x: sparse.csr_matrix(np.random.default_rng(0).poisson(9 * x.clip(0)))),
    "binary": lambda: with_values(lambda x: x > 0.5),
    "constant": lambda: with_values(lambda x: np.full_like(x, 7.3)),
    "gaps": lambda: with_values(with_gaps),
    "all missing": lambda: with_values(lambda x: x * np.nan),
    "no biclusters": lambda: with_members(lambda m: m[:, :0], lambda m: m[:, :0]),
    "empty biclusters": lambda: with_members(lambda m: m & [True, False, True], lambda m: m & [True, True, False]),
    "only empty biclusters": lambda: with_members(lambda m: m & False, lambda m: m & False),
    "one bicluster": lambda: planted(1),
    "many biclusters": lambda: planted(100, size=3, overlap=1),
    "slice": lambda: planted()[::-2, 5:],
    "one sample": lambda: planted()[:1],
    "no samples": lambda: planted()[:0],
    "awkward names": awkward_names,
    "a group for each sample": lambda: with_group(lambda n: [f"patient {i}" for i in range(n)]),
    "numbers with gaps": lambda: with_group(lambda n: pd.array([None, *range(1, n)], "Int64")),
    "no known group": lambda: with_group(lambda n: pd.Categorical([None] * n)),
}


def analysed(case):
    """One of the cases, with associations and an enrichment."""
    adata = CASES[case]()
    if adata.n_obs:
        truth = adata.varm["truth_members"]
        terms = {f"{AWKWARD[i % len(AWKWARD)]}{i}": list(adata.var_names[genes]) for i, genes in enumerate(truth.T)}
        bc.tl.enrich(adata, terms)
        bc.tl.associate(adata, "group")
    return adata


def atlas(n_cells=100_000, n_genes=400):
    """Sparse counts with two large biclusters and one of 30 cells, each with 10 genes."""
    rng = np.random.default_rng(0)
    kinds = rng.permutation(np.repeat([0, 1, 2], [n_cells // 2, n_cells // 2 - 30, 30]))
    cells, genes = kinds[:, None] == np.arange(3), np.arange(n_genes)[:, None] // 10 == np.arange(3)
    noise = sparse.random_array((n_cells, n_genes), density=0.02, format="csr", rng=rng).ceil()
    adata = AnnData((noise + 3.0 * (sparse.csr_array(cells) @ sparse.csr_array(genes.T))).astype(np.float32))
    adata.obs["group"] = pd.Categorical.from_codes(kinds, ["T", "B", "rare"])
    bc.tl.from_members(adata, cells, genes, key_added="b")
    return adata
