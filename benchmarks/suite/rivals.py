"""How a user would do each job with other Python tools, at their default settings."""

from pathlib import Path

import gseapy
import numpy as np
import pandas as pd
import peers
import scanpy as sc
from scipy import sparse, stats
from scipy.cluster import hierarchy
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import normalize

from biclusterpy._core.arrays import dense
from suite import foreign


def nmf(x, k, **options):
    model = NMF(k, **{"init": "nndsvda", "random_state": 0} | options)
    return model.fit_transform(x), model.components_.T


def nmf_of_genes(x, k):
    """The nearest to PSMF that finishes."""
    return nmf(x.T, k)


def kl_nmf(x, k):
    return nmf(x, k, solver="mu", beta_loss="kullback-leibler")


def bmf(x, k):
    """scikit-learn's NMF, the paper's normalization, and a 19 × 19 grid of thresholds."""
    w, h = nmf(x, k)
    balance, levels = np.sqrt(h.max(0) / w.max(0)), np.arange(1, 20)[:, None, None] / 20
    samples, genes = (w * balance > levels).astype(np.float32), (h / balance > levels).astype(np.float32)
    hits = np.einsum("sik,gik->sg", samples, np.array([x @ cut for cut in genes]), optimize=True)
    mass = np.einsum("sab,gab->sg", samples.mT @ samples, genes.mT @ genes)
    best = np.unravel_index((mass - 2 * hits).argmin(), hits.shape)
    return samples[best[0]], genes[best[1]]


def restarts(x, ranks, n_runs):
    return [[nmf(x, k, init="random", random_state=run) for run in range(n_runs)] for k in ranks]


def clusters_and_markers(data):
    """scanpy's usual route."""

    def run():
        adata = data.with_values(data.x.copy())
        sc.pp.normalize_total(adata)
        sc.pp.log1p(adata)
        sc.pp.highly_variable_genes(adata, n_top_genes=2000)
        sc.pp.pca(adata, 30)
        sc.pp.neighbors(adata)
        sc.tl.leiden(adata, flavor="igraph", n_iterations=2)
        sc.tl.rank_genes_groups(adata, "leiden")
        return pd.get_dummies(adata.obs["leiden"]).to_numpy(), None

    return run


def spectral(data):
    return _stored(data, peers.spectral, checkerboard=False)


@foreign.outside
def unpast(data):
    return _stored(data, peers.unpast, program=Path(foreign.programs["Python"]).with_name("unpast"))


def _stored(data, tool, **options):
    adata = data.with_values(data.x)

    def run():
        tool(adata, "peer", data.k, 0, log=True, **options)
        return adata.obsm["peer_members"], None

    return run


def upgma(x, k):
    x = dense(x)
    distances = 1 - np.corrcoef(x[:, x.std(0) > 0].T)
    return hierarchy.fcluster(hierarchy.average(distances[np.triu_indices_from(distances, 1)].clip(0)), k, "maxclust")


def kmeans(x, k):
    return KMeans(k, n_init=3, random_state=0).fit_predict(normalize(x.T))


def zscore(x, _):
    if not sparse.issparse(x):
        return (x > x.mean(0) + x.std(0, ddof=1)).astype(np.float32)
    mean = x.mean(0).A1
    ones = x.copy()
    ones.data[:] = x.data > (mean + np.sqrt(x.power(2).mean(0).A1 - mean**2))[x.indices]
    ones.eliminate_zeros()
    return ones


def quantile(x, _):
    x = dense(x)
    return (x > np.quantile(x, 0.75, 0)).astype(np.float32)


def mixture(x, _):
    return [
        GaussianMixture(2, covariance_type="tied").fit_predict(np.log1p(dense(gene)).reshape(-1, 1)) for gene in x.T
    ]


def log_ratio(x, _):
    logs = np.log2(dense(x) + 1)
    return np.maximum(logs - np.median(logs, 0), 0)


def gseapy_ora(top, n_top, sets):
    background, sets = top.columns.tolist(), dict(sets)
    lists = [row.nlargest(n_top).index.tolist() for _, row in top.iterrows()]
    return lambda: [gseapy.enrich(genes, sets, background=background, no_plot=True) for genes in lists]


def gseapy_ranked(scores, sets):
    options = {"method": "multilevel", "eps": 1e-10, "threads": 2}
    return lambda: [gseapy.prerank(row, sets, **options) for _, row in scores.iterrows()]


def with_decoupler(method, scores, sets, **options):
    import decoupler

    net = pd.Series(dict(sets)).explode().rename_axis("source").reset_index(name="target")
    net, test = net[net["target"].isin(scores.columns)], getattr(decoupler.mt, method)
    return lambda: test(scores, net, **options)


def associations(members, obs):
    depth, groups = obs["depth"].to_numpy(), obs["group"].cat.codes.to_numpy()
    counts = np.bincount(groups)
    for inside in members.T:
        stats.mannwhitneyu(depth[inside], depth[~inside])
        stats.hypergeom.sf(np.bincount(groups[inside], minlength=len(counts)) - 1, len(obs), counts, inside.sum())
