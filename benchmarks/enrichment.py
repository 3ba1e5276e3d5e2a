"""Enrichment of 50 gene lists against all of GO beside gseapy and decoupler, and associations beside SciPy.

The peers take seconds for each list, so they are timed on a few and scaled. Needs `pip install decoupler`.
"""

import anndata as ad
import decoupler
import gseapy
import numpy as np
import pandas as pd
from scipy import stats
from timing import best_time, show

import biclusterpy as bc

LIST_SIZE = 300
N_PEER_LISTS = 5


def gene_sets() -> None:
    adata, sets = bc.datasets.tissue_atlas(), bc.datasets.go_bp()
    adata = adata[:, ~adata.var["original_name"].duplicated()].copy()
    specificity = adata.X / (adata.X.mean(0) + 1)
    lists = [adata.var_names[np.argsort(-row)[:LIST_SIZE]].tolist() for row in specificity]
    bc.tl.from_members(adata, np.eye(len(lists)), lists, key_added="tissues")
    background = adata.var_names.tolist()
    net = pd.Series(dict(sets)).explode().rename_axis("source").reset_index(name="target")
    net = net[net["target"].isin(background)]

    top = pd.DataFrame(specificity[:N_PEER_LISTS], columns=background)

    def with_gseapy() -> None:
        for genes in lists[:N_PEER_LISTS]:
            gseapy.enrich(genes, dict(sets), background=background, no_plot=True)

    def with_decoupler(n_lists: int) -> float:
        # decoupler 2.2 takes the genes that rank above `n_up`, counting from the bottom.
        options = {"n_up": len(background) - LIST_SIZE, "n_bg": len(background), "tmin": 1, "empty": False}
        return best_time(lambda: decoupler.mt.ora(top[:n_lists], net, **options), 1)

    with_decoupler(1)  # compiles
    one, several = with_decoupler(1), with_decoupler(N_PEER_LISTS)
    seconds = {
        "biclusterpy": best_time(lambda: bc.tl.enrich(adata, sets)),
        "gseapy": best_time(with_gseapy, 1) * len(lists) / N_PEER_LISTS,
        # Its preparation of the gene sets is counted once.
        "decoupler": one + (several - one) * (len(lists) - 1) / (N_PEER_LISTS - 1),
    }
    report(f"{len(lists)} lists × {len(sets):,} terms", seconds)


def annotations(n_cells: int = 10**6, k: int = 20) -> None:
    rng = np.random.default_rng(0)
    adata = ad.AnnData(np.zeros((n_cells, 1), np.float32))
    adata.obs["type"] = pd.Categorical(rng.integers(k, size=n_cells))
    adata.obs["depth"] = rng.lognormal(8, 1, n_cells).round()
    members = rng.random((n_cells, k)) < 0.1
    bc.tl.from_members(adata, members, np.ones((1, k)), key_added="random")

    def with_scipy() -> None:
        depth, types = adata.obs["depth"].to_numpy(), adata.obs["type"].cat.codes.to_numpy()
        counts = np.bincount(types)
        for inside in members.T:
            stats.mannwhitneyu(depth[inside], depth[~inside])
            stats.hypergeom.sf(np.bincount(types[inside]) - 1, n_cells, counts, inside.sum())

    seconds = {"biclusterpy": best_time(lambda: bc.tl.associate(adata)), "SciPy": best_time(with_scipy, 1)}
    report(f"{k} biclusters of {n_cells:,} cells × 2 columns", seconds)


def report(job: str, seconds: dict[str, float]) -> None:
    ours = seconds["biclusterpy"]
    show([{"job": job, "tool": tool, "seconds": time, "times ours": time / ours} for tool, time in seconds.items()])


if __name__ == "__main__":
    gene_sets()
    annotations()
