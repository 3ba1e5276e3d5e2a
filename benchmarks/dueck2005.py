"""Dueck et al. (2005) on the tissue atlas: Table 1 with every method, and planted links.

python benchmarks/dueck2005.py [links] [table] [--trials 5] [--curve figure3.png]
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd
from anndata import AnnData
from scipy.optimize import linear_sum_assignment
from timing import show

import biclusterpy as bc

METHODS: dict[str, Callable[..., object]] = {
    **{f"PSMF (N = {n})": partial(bc.tl.psmf, max_per_gene=n) for n in (1, 2, 3)},
    "PSMF (N = 3), paper's model": partial(bc.tl.psmf, regularize=False),
    **{f"SMF (N = {n})": partial(bc.tl.smf, max_per_gene=n) for n in (1, 2, 3)},
    "k-means": partial(bc.tl.cluster_genes, method="kmeans"),
    **{name: partial(bc.tl.cluster_genes, method=name.lower()) for name in ("PCA", "ICA", "UPGMA", "Random")},
}
SEEDLESS = ("PCA", "UPGMA")
CURVES = ("PSMF (N = 3)", "SMF (N = 3)", "k-means", "PCA", "UPGMA", "Random")


def atlas() -> AnnData:
    """Log ratios of the genes that rise clearly above their median in some tissue."""
    adata = bc.datasets.tissue_atlas()
    bc.pp.log_ratio(adata)
    adata.X = adata.layers.pop("log_ratio")
    return adata[:, adata.X.max(0) > 0.5].copy()


def enrichments(names: tuple[str, ...], sizes: tuple[int, ...], trials: int) -> Iterator[pd.DataFrame]:
    adata, gene_sets = atlas(), bc.datasets.go_bp()
    for name in names:
        for size in sizes:
            if name in ("PCA", "ICA") and size > adata.n_obs:
                continue
            for seed in range(1 if name in SEEDLESS else trials):
                try:
                    METHODS[name](adata, size, rng=seed, key_added="run")
                except MemoryError as error:
                    print(f"{name} is left out: {error}")
                    break
                yield bc.metrics.enrichment_summary(adata, gene_sets).assign(method=name)


def table(trials: int) -> None:
    runs = pd.concat(enrichments(tuple(METHODS), (50,), trials))
    means = runs.groupby(["method", "slot"], sort=False).mean().unstack()
    shares = means["share_significant"].set_axis(["Primary", "Secondary", "Tertiary"], axis=1)
    shares["Primary, mean −log10 p"] = -means["mean_log10_p", 1]
    print(f"Share of 50 gene clusters with a Bonferroni-significant GO term; mean of {trials} seeds\n")
    show(shares.round(2).astype(object).where(shares.notna(), None), index=True)


def links(trials: int) -> None:
    """The F1 score of the gene-factor links on simulated data, where the two models differ most."""
    rows = []
    for name in ("PSMF (N = 3)", "PSMF (N = 3), paper's model", "SMF (N = 3)"):
        for seed in range(trials):
            adata = bc.datasets.sparse_factors(30, rng=seed)
            METHODS[name](adata, 30, rng=seed, key_added="run")
            true, found = adata.varm["truth_members"], adata.varm["run_members"]
            shared = true.T.astype(int) @ found
            f1 = 2 * shared[linear_sum_assignment(shared, maximize=True)].sum() / (true.sum() + found.sum())
            rows.append({"method": name, "F1 of the links": f1, "factors per gene": found.sum(1).mean()})
    print(f"30 planted factors, 1.64 per gene; mean of {trials} seeds\n")
    show(pd.DataFrame(rows).groupby("method").mean(), index=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help="links or table; all if none is named")
    parser.add_argument("--trials", type=int, default=5, help="seeds to average over")
    parser.add_argument("--curve", metavar="IMAGE", help="also draw Figure 3 to this file")
    options = parser.parse_args()
    parts = {
        "links": partial(links, options.trials),
        "table": partial(table, options.trials),
    }
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()!r}")
    for name in options.parts or parts:
        parts[name]()
    if options.curve:
        runs = enrichments(CURVES, (10, 20, 35, 50, 65, 80), options.trials)
        bc.pl.enrichment_curve(pd.concat(runs)).savefig(options.curve, dpi=150)


if __name__ == "__main__":
    main()
