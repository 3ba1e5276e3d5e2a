"""NMF, BMF and the rank survey beside scikit-learn, each with the error that it reaches.

    python benchmarks/factorization.py [counts.h5ad]

Without a file, the single-cell counts are simulated.
"""

import sys
import warnings
from functools import partial

import anndata as ad
import numpy as np
from scipy import sparse
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning
from timing import best_time, show

import biclusterpy as bc

RANKS, N_RUNS = [2, 3, 4, 5], 30


def simulated_counts(n_cells=4000, n_genes=15_000, n_programs=12):
    rng = np.random.default_rng(0)
    programs = rng.lognormal(-4.5, 1.8, n_genes) * rng.gamma(2, 0.5, (n_programs, n_genes))
    usage = rng.dirichlet(np.full(n_programs, 0.15), n_cells) * rng.lognormal(0, 0.3, (n_cells, 1))
    return sparse.vstack([sparse.csr_matrix(rng.poisson(part @ programs)) for part in np.array_split(usage, 8)])


def squared_error(x, w, h):
    """In float64: scikit-learn's own figure, summed in float32, can be off by more than the methods differ."""
    x, w, h = sparse.csr_array(x, dtype=float), w.astype(float), h.astype(float)
    return (x.data**2).sum() - 2 * (w * (x @ h)).sum() + ((w.T @ w) * (h.T @ h)).sum()


def divergence(x, w, h):
    x, w, h = sparse.coo_array(x, dtype=float), w.astype(float), h.astype(float)
    fitted = np.maximum(np.einsum("ij,ij->i", w[x.row], h[x.col]), 1e-12)
    return (x.data * np.log(x.data / fitted) - x.data).sum() + w.sum(0) @ h.sum(0)


def our_fit(key, x, k, **options):
    adata = ad.AnnData(x)
    getattr(bc.tl, key)(adata, k, n_init=1, layer=None, **options)
    return adata.obsm[key], adata.varm[key]


def peer_nmf(x, k, **options):
    model = NMF(k, **{"init": "nndsvda", "random_state": 0} | options)
    return model.fit_transform(x), model.components_.T


def peer_bmf(x, k):
    """scikit-learn's NMF, the paper's normalization, and a 19 × 19 grid of thresholds."""
    w, h = peer_nmf(x, k)
    balance, levels = np.sqrt(h.max(0) / w.max(0)), np.arange(1, 20)[:, None, None] / 20
    samples, genes = (w * balance > levels).astype(np.float32), (h / balance > levels).astype(np.float32)
    hits = np.einsum("sik,gik->sg", samples, np.array([x @ cut for cut in genes]), optimize=True)
    mass = np.einsum("sab,gab->sg", samples.mT @ samples, genes.mT @ genes)
    best = np.unravel_index((mass - 2 * hits).argmin(), hits.shape)
    return samples[best[0]], genes[best[1]]


def timed(job):
    results = []
    return best_time(lambda: results.append(job())), results[-1]


def row(name, ours, peer, error_ratio):
    (our_time, our_result), (peer_time, peer_result) = timed(ours), timed(peer)
    times = {"ours (s)": our_time, "scikit-learn (s)": peer_time, "speed-up": peer_time / our_time}
    return {"job": name, **times, "error vs theirs": f"{error_ratio(our_result, peer_result) - 1:+.2%}"}


def fit_row(name, x, ours, peer, error=squared_error):
    return row(name, partial(ours, x), partial(peer, x), lambda mine, theirs: error(x, *mine) / error(x, *theirs))


def main():
    warnings.simplefilter("ignore", ConvergenceWarning)
    bc.settings.verbosity = 0
    counts = sparse.csr_matrix(ad.read_h5ad(sys.argv[1]).X if sys.argv[1:] else simulated_counts(), dtype=np.float32)
    cohort, detected = bc.datasets.all_aml(), (counts > 0).astype(np.float32)
    rows = [fit_row("BMF, cells, k = 10", detected, partial(our_fit, "bmf", k=10), partial(peer_bmf, k=10))]
    for name, x, logged, k in [("cells", counts, counts.log1p(), 10), ("ALL/AML", cohort.X, cohort.X, 3)]:
        ours, peer = partial(our_fit, "nmf", k=k), partial(peer_nmf, k=k)
        rows.append(fit_row(f"NMF, {name}, k = {k}", logged, ours, peer))
        kl = partial(ours, loss="kl"), partial(peer, solver="mu", beta_loss="kullback-leibler")
        rows.append(fit_row(f"KL NMF, {name}, k = {k}", x, *kl, divergence))

    def peer_survey():
        return [[peer_nmf(cohort.X, k, init="random", random_state=run) for run in range(N_RUNS)] for k in RANKS]

    def survey_ratio(table, fits):
        return table["loss"].sum() / sum(min(squared_error(cohort.X, *fit) for fit in runs) for runs in fits)

    survey = partial(bc.tl.rank_survey, cohort, RANKS, n_runs=N_RUNS)
    show([*rows, row("Rank survey, ALL/AML, 120 fits", survey, peer_survey, survey_ratio)])
    print(f"select_cutoffs on ALL/AML: {best_time(lambda: bc.tl.select_cutoffs(cohort, 3)):.2f} s")


if __name__ == "__main__":
    main()
