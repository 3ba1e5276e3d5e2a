"""The tables and figures of Zhang et al. (2010), with every method.

This package's own methods get one setting. A baseline gets a few, and is credited with the best of them.
"""

import argparse
import subprocess
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import anndata as ad
import numpy as np
import pandas as pd
import peers
from matplotlib.figure import Figure
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.decomposition import non_negative_factorization
from timing import show

import biclusterpy as bc
from biclusterpy._core.bmf_rounding import normalize, penalty_factors
from biclusterpy._core.search.scale import guess_scale
from biclusterpy._select import select
from biclusterpy.metrics._methods import METHODS
from biclusterpy.pl._style import palette

RANKS, ZERO_SHARES = [3, 5, 10, 20], [0.2, 0.5, 0.8]
# The paper's errors of the penalty and the thresholding method, in units of 10⁴, by rank and then P.
PAPER_TABLE_1 = [
    *[(1.6039, 3.2744), (3.7254, 3.6519), (1.6299, 1.6054), (1.5923, 4.1197), (3.8725, 3.6280), (1.5770, 1.5690)],
    *[(1.6025, 4.3570), (3.9580, 3.5345), (1.5950, 1.5850), (1.6099, 4.4127), (3.4371, 3.3909), (1.5567, 1.5420)],
]
TABLE_5_CUTOFFS = {
    "1/7, 5": {"down": 1 / 7, "up": 5},
    "1/7, 7": {"down": 1 / 7, "up": 7},
    "1/9, 7": {"down": 1 / 9, "up": 7},
    "1/5, 9": {"down": 1 / 5, "up": 9},
    "1/5, 7": {"down": 1 / 5, "up": 7},
    "1/8, 1, normalized": {"down": 1 / 8, "up": 1, "normalize": True},
}
TABLE_4_CUTOFFS = {"ALL/AML 2": "1/7, 5", "ALL/AML 3": "1/9, 7", "lung": "1/5, 9", "cns": "1/8, 1, normalized"}
SCENARIOS = {
    "Fig. 2, constant": ("constant", "noise", [0, 0.125, 0.25]),
    "Fig. 2, additive": ("additive", "noise", [0, 0.05, 0.1]),
    "Fig. 3, constant": ("constant", "overlap", [2, 5, 8]),
    "Fig. 3, additive": ("additive", "overlap", [2, 5, 8]),
}
DRAWN = ["bicluster", "bmf", "bmf, Boolean", "bimax", "isa", "samba", "proximus", "r_snmf", "r_nsnmf"]

ANY_NUMBER = {"n_biclusters": None}
BINARIZATIONS = [ANY_NUMBER, {**ANY_NUMBER, "binarize": "mixture", "up": None, "down": None, "normalize": False}]
SETTINGS = {
    "samba": [ANY_NUMBER, {**ANY_NUMBER, "threshold": 0.5}],
    "proximus": BINARIZATIONS,
    "opsm": [ANY_NUMBER],
    "bimax": [{**setting, "minr": size, "minc": size} for setting in BINARIZATIONS for size in [2, 5, 8]],
    "cheng_church": [{"n_biclusters": 10, "delta": delta} for delta in [1, 0.3, 0.03]],
    "plaid": [ANY_NUMBER, {**ANY_NUMBER, "row_release": 0.5, "col_release": 0.5}],
    "xmotifs": [{**ANY_NUMBER, "sd": sd} for sd in [5, 2]],
    "quest": [{**ANY_NUMBER, "sd": sd} for sd in [5, 2]],
    "spectral": [{}, {"withinVar": 1e9}],
    "isa": [{}, {"thr_row": 2, "thr_col": 2, "no_seeds": 50}, {"thr_row": 2, "thr_col": [0.5, 1]}],
    "r_snmf": [{"beta": 0.1}],
}


@dataclass
class Task:
    name: str
    adata: ad.AnnData
    truth: str
    k: int
    cutoffs: dict


def random_matrices(seed: int) -> Iterator[tuple[int, float, np.ndarray]]:
    random = np.random.default_rng(seed)
    for rank, p in product(RANKS, ZERO_SHARES):
        yield rank, p, (random.random((400, 200)) > p).astype(np.float32)


def table_1(seed: int) -> None:
    print("Table 1: squared errors on random 0/1 matrices, in units of 10⁴\n")
    rows = []
    for (rank, p, x), paper in zip(random_matrices(seed), PAPER_TABLE_1, strict=True):
        adata = ad.AnnData(x)
        bc.tl.nmf(adata, rank, rng=seed, key_added="NMF")
        for method in ["penalty", "threshold"]:
            bc.tl.bmf(adata, rank, method=method, layer=None, rng=seed, key_added=method)
        row = {"rank": rank, "P": p, "SVD": np.square(np.linalg.svdvals(x)[rank:]).sum() / 1e4}
        for key in ["NMF", "penalty", "threshold"]:
            row[key] = np.square(x - adata.obsm[key] @ adata.varm[key].T).sum() / 1e4
        # The two solutions list their biclusters in any order.
        stacked = [np.vstack([adata.varm[key], adata.obsm[key]]).T for key in ["penalty", "threshold"]]
        paired = linear_sum_assignment(cdist(*stacked, "cityblock"))[1]
        for name, factors in [("Diff-W", adata.varm), ("Diff-H", adata.obsm)]:
            row[name] = np.sqrt(np.square(factors["penalty"] - factors["threshold"][:, paired]).mean())
        rows.append(row | {"paper's penalty": paper[0], "paper's threshold": paper[1]})
    show(rows)


def table_2(seed: int) -> None:
    print("Table 2: percent of 1s in the penalty method's factors, with and without normalization\n")
    rows, random = [], np.random.default_rng(seed + 1)
    for rank, p, x in random_matrices(seed):
        w, h = (random.random(shape, np.float32) for shape in [(x.shape[1], rank), (rank, x.shape[0])])
        w, h, _ = non_negative_factorization(x.T, w, h, rank, init="custom", solver="mu")
        row = {"rank": rank, "P": p}
        for label, start in [("", normalize(h.T, w)), (" without", (h.T, w))]:
            samples, genes = penalty_factors(sparse.csr_array(x), *start)
            row |= {f"W{label}": 100 * genes.mean(), f"H{label}": 100 * samples.mean()}
        rows.append(row)
    show(rows)


def run_all(task: Task, by: str, options: argparse.Namespace, seed: int, **shared: object) -> pd.DataFrame:
    """A row per method, under its setting that scores best in the column `by`."""
    compare = partial(bc.metrics.compare, task.adata, n_biclusters=task.k, truth=task.truth, rng=seed, **shared)
    runs = [(name, name, setting) for name in METHODS for setting in SETTINGS.get(name, [{}])]
    runs.insert(2, ("bmf, Boolean", "bmf", {"product": "boolean"}))
    rows = []
    for label, name, setting in runs:
        setting = {**task.cutoffs, **setting} if METHODS[name].takes == "binary" else setting
        rows.append(compare(name, options={name: setting}, timeout=options.timeout).set_axis([label]))
    unlogged = guess_scale(select(task.adata).matrix.summary) in ("counts", "linear")
    outside = [
        (label, partial(peers.spectral, checkerboard=checkerboard, log=log))
        for label, checkerboard in [("SpectralCoclustering", False), ("SpectralBiclustering", True)]
        for log in {False, unlogged}
    ]
    if options.unpast:
        outside.append(("UnPaSt", partial(peers.unpast, program=options.unpast, log=unlogged)))
    for label, fit in outside:
        start = time.perf_counter()
        try:
            fit(task.adata, label, task.k, seed)
        except (ValueError, subprocess.CalledProcessError) as error:
            rows.append(pd.DataFrame({"status": [f"failed: {error}"]}, [label]))
            continue
        seconds = time.perf_counter() - start
        rows.append(compare(label).assign(seconds=seconds))
    table = pd.concat(rows).rename_axis("method")
    best = table.sort_values(by, ascending=False, kind="stable").groupby("method").head(1).loc[table.index.unique()]
    for label, status in best["status"][best[by].isna()].items():
        print(f"{task.name}, {label}: {status}\n")
    return best


def figures(options: argparse.Namespace) -> None:
    curves = {}
    for title, (model, varied, levels) in SCENARIOS.items():
        for level in levels:
            trials = []
            for seed in range(options.seed, options.seed + options.trials):
                adata = bc.datasets.prelic(model=model, rng=seed, **{varied: level})
                task = Task(f"{title}, {varied} {level}", adata, "truth", 10, {"binarize": "midrange"})
                trials.append(run_all(task, "gene_recovery", options, seed)["gene_recovery"].fillna(0))
            curves[title, level] = pd.concat(trials, axis=1).mean(axis=1)
    table, fig = pd.DataFrame(curves), Figure((13, 3.2), layout="constrained")
    for ax, (title, (_, varied, _)) in zip(fig.subplots(1, 4, sharey=True), SCENARIOS.items(), strict=True):
        print(f"{title}: gene recovery by {varied}, mean of {options.trials} trials\n")
        show(table[title].round(2), index=True)
        table[title].loc[DRAWN].T.plot(ax=ax, title=title, xlabel=varied, color=palette(9), marker=".", legend=False)
    fig.legend(*ax.get_legend_handles_labels(), loc="outside right center")
    if options.figure:
        fig.savefig(options.figure)


def real_tasks(options: argparse.Namespace) -> list[Task]:
    cohorts = {"ALL/AML 2": (bc.datasets.all_aml(), "label2"), "ALL/AML 3": (bc.datasets.all_aml(), "label")}
    for path in sorted(options.cohorts.glob("*.h5ad")) if options.cohorts else []:
        if path.stem != "all_aml":
            cohorts[path.stem] = ad.read_h5ad(path), options.label
    return [
        Task(name, adata, label, adata.obs[label].nunique(), TABLE_5_CUTOFFS.get(TABLE_4_CUTOFFS.get(name, ""), {}))
        for name, (adata, label) in cohorts.items()
    ]


def table_5(options: argparse.Namespace) -> None:
    print("Table 5: sample recovery of BMF by cutoffs (down, up), and of NMF\n")
    runs = {label: ("bmf", cutoffs) for label, cutoffs in TABLE_5_CUTOFFS.items()}
    runs |= {"selected": ("bmf", {}), "NMF": ("nmf", {})}
    rows = []
    for task in real_tasks(options):
        row = {"data": task.name}
        for label, (name, setting) in runs.items():
            table = bc.metrics.compare(task.adata, name, truth=task.truth, options={name: setting}, rng=options.seed)
            row[label] = round(table.iloc[0].get("sample_recovery", np.nan), 2)
        rows.append(row)
    show(rows)


def tables_6_and_7(options: argparse.Namespace) -> None:
    tables, go_bp = {}, bc.datasets.go_bp()
    for task in real_tasks(options):
        sets = go_bp if task.name == "ALL/AML 3" else None
        tables[task.name] = run_all(task, "sample_recovery", options, options.seed, gene_sets=sets)
    table = pd.concat(tables, axis=1).swaplevel(axis=1)
    print("Table 6: sample recovery\n")
    show(table["sample_recovery"].assign(mean=table["sample_recovery"].mean(axis=1, skipna=False)).round(2), index=True)
    print("Table 7: percent of non-zero entries in the gene factors / the sample factors\n")
    percent = [table[column].map("{:.1%}".format) for column in ["gene_density", "sample_density"]]
    show((percent[0] + " / " + percent[1]).loc[["bicluster", "bmf", "snmf", "nsnmf", "r_snmf", "r_nsnmf"]], index=True)
    print("Every figure for ALL/AML with three classes, and GO biological process\n")
    show(tables["ALL/AML 3"].drop(columns="status").round(2), index=True)


def main() -> None:
    parts = {
        "table1": lambda options: table_1(options.seed),
        "table2": lambda options: table_2(options.seed),
        "figures": figures,
        "table5": table_5,
        "table6": tables_6_and_7,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts), help="table6 includes Table 7")
    parser.add_argument("--cohorts", type=Path, help="a folder of .h5ad files; lung and cns get the paper's cutoffs")
    parser.add_argument("--label", default="label", help="the obs column with the cohorts' classes")
    parser.add_argument("--unpast", type=Path, help="the unpast program, installed in an environment of its own")
    parser.add_argument("--figure", type=Path, help="an image file for the curves of Figs. 2 and 3")
    parser.add_argument("--trials", type=int, default=10, help="simulations for each point of the figures")
    parser.add_argument("--timeout", type=float, default=120, help="seconds for each fit")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.cohorts and not any(options.cohorts.glob("*.h5ad")):
        parser.error(f"{options.cohorts} holds no .h5ad file")
    bc.settings.verbosity = 0
    warnings.simplefilter("ignore")
    for name in options.only:
        parts[name](options)


if __name__ == "__main__":
    main()
