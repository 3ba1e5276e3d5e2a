"""How well tl.bicluster recovers published classes, beside clustering, and how often it reports noise."""

import argparse
from pathlib import Path

import anndata as ad
import numpy as np
import pandas as pd
import scanpy as sc
from sklearn.cluster import KMeans
from timing import show

import biclusterpy as bc
from biclusterpy._core.arrays import jaccard


def biclusters(x, k: int | None, seed: int) -> np.ndarray:
    return bc.tl.bicluster(ad.AnnData(x), k, rng=seed, copy=True).obsm["bicluster_members"]


def groups(labels) -> np.ndarray:
    return pd.get_dummies(np.asarray(labels)).to_numpy()


def scores(truth: np.ndarray, found: np.ndarray) -> dict[str, float]:
    likeness = jaccard(truth, found)
    relevance = likeness.max(0).mean() if found.size else 0
    return {"groups": found.shape[1], "recovery": likeness.max(1, initial=0).mean(), "relevance": relevance}


def cohorts(folder: Path, label: str, seeds: range) -> None:
    rows, alarms = [], []
    for path in sorted(folder.glob("*.h5ad")):
        adata = ad.read_h5ad(path)
        x, truth = adata.X, groups(adata.obs[label])
        k, logged = truth.shape[1], np.log2(x + 1) if x.min() >= 0 else x
        for seed in seeds:
            found = {
                "bicluster, k given": biclusters(x, k, seed),
                "bicluster": biclusters(x, None, seed),
                "k-means, k given": groups(KMeans(k, n_init=20, random_state=seed).fit_predict(logged)),
            }
            rows += [{"cohort": path.stem, "method": name, **scores(truth, one)} for name, one in found.items()]
            alarms.append(biclusters(np.random.default_rng(seed).permuted(x, axis=0), None, seed).any())
    table = pd.DataFrame(rows)
    show(table.pivot_table("recovery", "cohort", "method").round(2), index=True)
    show(table.groupby("method").mean(numeric_only=True), index=True)
    print(f"With each gene shuffled, {sum(alarms)} of {len(alarms)} matrices gave a bicluster.\n")


def cells(path: Path, label: str, seeds: range) -> None:
    adata, rows = ad.read_h5ad(path), []
    truth, logged = groups(adata.obs[label]), adata.copy()
    sc.pp.normalize_total(logged)
    sc.pp.log1p(logged)
    sc.pp.highly_variable_genes(logged, n_top_genes=2000)
    sc.pp.pca(logged)
    sc.pp.neighbors(logged)
    for seed in seeds:
        sc.tl.leiden(logged, flavor="igraph", n_iterations=2, random_state=seed)
        rows.append({"method": "Leiden", **scores(truth, groups(logged.obs["leiden"]))})
        rows.append({"method": "bicluster", **scores(truth, biclusters(adata.X, None, seed))})
    show(pd.DataFrame(rows).groupby("method").mean(), index=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=Path, help="a folder of .h5ad files")
    parser.add_argument("--cells", type=Path, help="an .h5ad file of counts")
    parser.add_argument("--label", default="label", help="the obs column with the classes")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    bc.settings.verbosity = 0
    if options.cohorts:
        cohorts(options.cohorts, options.label, range(options.seeds))
    if options.cells:
        cells(options.cells, options.label, range(options.seeds))
