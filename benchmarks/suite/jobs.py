"""Every public function that does real work, with its peers."""

import io
import subprocess
import sys
import tempfile
from contextlib import chdir, suppress
from functools import partial

import numpy as np
import pandas as pd
from sklearn.decomposition import NMF
from threadpoolctl import threadpool_limits

import biclusterpy as bc
from suite import rivals
from suite.contest import Contender, Job
from suite.foreign import outside, served
from suite.inputs import go_bp, simulate
from suite.quality import BMF_ERROR, KL_LOSS, NMF_LOSS, RECOVERY, SURVEY_LOSS

SURVEY = {"ranks": [2, 3, 4, 5], "n_runs": 5}
FACTORS_PER_GROUP = 3
CLUSTERED_GENES = 4000
LIST_SIZE = 300
RANKED_TERMS, RANKED_LISTS = 30, 2
UP_TO_MEDIUM = ("small", "medium")


def warm_up(contenders: list[Contender], kind: str) -> None:
    """Import and compile on tiny data, before any fork. OpenMP's threads would not survive one."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder), threadpool_limits(1, "openmp"):
        for contender in contenders:
            if not hasattr(contender, "outside"):
                with suppress(Exception):  # shown when it is timed
                    contender(simulate(kind, None, 0))()


def call(function, values: str, factors: int = 1, gives: str = "", **options) -> Contender:
    """One of ours on a form of the data, with `factors` for each planted group. Returns both sides of `gives`."""

    def set_up(data):
        adata = data.with_values(getattr(data, values))

        def run():
            function(adata, *[factors * data.k] * bool(factors), **options)
            return (adata.obsm[gives], adata.varm[gives]) if gives else None

        return run

    return set_up


def plain(function, values: str, factors: int = 1) -> Contender:
    """A function of a matrix and a number of factors."""
    return lambda data: partial(function, getattr(data, values), factors * data.k)


def on_result(function, *arguments, **options) -> Contender:
    return lambda data: partial(function, data.fitted, *arguments, **options)


def drawn(plot) -> Contender:
    return on_result(lambda adata: plot(adata).figure.savefig(io.BytesIO(), format="png"))


def command(*arguments: str) -> Contender:
    def set_up(data):
        data.raw.write_h5ad("data.h5ad")
        words = [sys.executable, "-m", "biclusterpy", "run", "data.h5ad", "-o", "out", "--force", *arguments]
        return partial(subprocess.run, words, check=True, capture_output=True)

    return outside(set_up)


def _survey(data):
    return partial(bc.tl.rank_survey, data.with_values(data.logs), **SURVEY)


def _upgma(data):
    adata = data.with_values(data.ratios)[:, :CLUSTERED_GENES].copy()
    return partial(bc.tl.cluster_genes, adata, FACTORS_PER_GROUP * data.k)


def _nmf_reference(data):
    reference = data.with_values(data.logs)[: data.raw.n_obs // 4].copy()
    bc.tl.nmf(reference, data.k, n_init=1)
    return reference


def _project_nmf(data):
    adata, reference = data.with_values(data.logs), _nmf_reference(data)
    return lambda: bc.tl.project(adata, reference) or (adata.obsm["nmf"], reference.varm["nmf"])


def _transform(data):
    model, genes = NMF(data.k), _nmf_reference(data).varm["nmf"]
    model.components_, model.n_components_ = np.array(genes.T, np.float32, order="C"), data.k
    return lambda: (model.transform(data.logs), genes)


def _scores(data) -> pd.DataFrame:
    """A ranking of the genes for each planted group."""
    scores = np.random.default_rng(0).normal(size=(data.k, data.raw.n_vars))
    return pd.DataFrame(scores, columns=data.raw.var_names).rename(str)


def enrich(data):
    adata, scores = data.with_values(data.x), _scores(data)
    lists = [row.nlargest(LIST_SIZE).index.tolist() for _, row in scores.iterrows()]
    bc.tl.from_members(adata, np.eye(adata.n_obs, data.k), lists, key_added="lists")
    return partial(bc.tl.enrich, adata, go_bp())


def with_gseapy(data):
    return rivals.gseapy_ora(_scores(data), LIST_SIZE, go_bp())


def _ranked(data):
    """A result with two rankings, those rankings, and gene sets of the sizes that GSEA tests."""
    adata = data.with_values(data.logs)
    bc.tl.nmf(adata, RANKED_LISTS, n_init=1)
    names = set(adata.var_names)
    sets = [(term, genes) for term, genes in go_bp().items() if len(names.intersection(genes)) >= 15]
    return adata, pd.DataFrame(adata.varm["nmf_score"].T, None, adata.var_names).rename(str), dict(sets[:RANKED_TERMS])


def _bmf(name: str, method: str) -> Job:
    peers = {
        "scikit-learn": plain(rivals.bmf, "binary"),
        "PyBMF": served("Python", f"PyBMF.{method}", "binary"),
    } | ({"nimfa": served("Python", "nimfa.Bmf", "binary")} if method == "penalty" else {})
    return Job(name, call(bc.tl.bmf, "binary", gives="bmf", method=method, n_init=1, layer=None), peers, BMF_ERROR)


_one_nmf = partial(call, bc.tl.nmf, gives="nmf", n_init=1)

COMPARED = [
    Job(
        "tl.bicluster",
        call(bc.tl.bicluster, "x", 0, "bicluster_members"),
        {
            "scanpy": rivals.clusters_and_markers,
            "scikit-learn": rivals.spectral,
            "UnPaSt": rivals.unpast,
            "biclust": served("R", "plaid", "logs"),
        },
        RECOVERY,
    ),
    Job(
        "tl.nmf, one start",
        _one_nmf("logs"),
        {
            "scikit-learn": plain(rivals.nmf, "logs"),
            "RcppML": served("R", "rcppml", "logs"),
            "nimfa": served("Python", "nimfa.Nmf", "logs"),
            "R NMF": served("R", "lee", "logs"),
        },
        NMF_LOSS,
    ),
    Job(
        "tl.nmf, KL, one start",
        _one_nmf("x", loss="kl"),
        {"scikit-learn": plain(rivals.kl_nmf, "x"), "R NMF": served("R", "brunet", "x")},
        KL_LOSS,
        patience=2.5,
    ),
    Job(
        "tl.rank_survey, 20 fits",
        _survey,
        {"scikit-learn": lambda data: partial(rivals.restarts, data.logs, **SURVEY)},
        SURVEY_LOSS,
        sizes=UP_TO_MEDIUM,
    ),
    _bmf("tl.bmf, one start", "threshold"),
    _bmf("tl.bmf, penalty, one start", "penalty"),
    Job(
        "tl.psmf",
        call(bc.tl.psmf, "ratios", FACTORS_PER_GROUP),
        {
            "scikit-learn NMF": plain(rivals.nmf_of_genes, "ratios", FACTORS_PER_GROUP),
            "nimfa": served("Python", "nimfa.Psmf", "ratios"),
        },
    ),
    Job(
        "tl.cluster_genes, UPGMA of 4,000",
        _upgma,
        {"SciPy": plain(lambda x, k: rivals.upgma(x[:, :CLUSTERED_GENES], k), "ratios", FACTORS_PER_GROUP)},
        sizes=UP_TO_MEDIUM,
    ),
    Job(
        "tl.cluster_genes, k-means",
        call(bc.tl.cluster_genes, "ratios", method="kmeans"),
        {"scikit-learn": plain(rivals.kmeans, "ratios")},
        sizes=UP_TO_MEDIUM,
    ),
    Job("tl.project, NMF", _project_nmf, {"scikit-learn": _transform}, NMF_LOSS),
    Job("pp.binarize, mixture", call(bc.pp.binarize, "x", 0), {"scikit-learn": plain(rivals.mixture, "x")}),
    Job("pp.binarize, z-score", call(bc.pp.binarize, "x", 0, method="zscore"), {"NumPy": plain(rivals.zscore, "x")}),
    Job(
        "pp.binarize, quantile", call(bc.pp.binarize, "x", 0, method="quantile"), {"NumPy": plain(rivals.quantile, "x")}
    ),
    Job("pp.log_ratio", call(bc.pp.log_ratio, "x", 0), {"NumPy": plain(rivals.log_ratio, "x")}),
    Job(
        "tl.enrich",
        enrich,
        {
            "decoupler": lambda data: rivals.with_decoupler("ora", _scores(data), go_bp(), n_up=LIST_SIZE, tmin=1),
            "gseapy": with_gseapy,
        },
    ),
    Job(
        "tl.gsea",
        lambda data: partial(bc.tl.gsea, *_ranked(data)[::2]),
        {
            "gseapy": lambda data: rivals.gseapy_ranked(*_ranked(data)[1:]),
            "decoupler": lambda data: rivals.with_decoupler("gsea", *_ranked(data)[1:], tmin=15),
        },
        sizes=UP_TO_MEDIUM,
    ),
    Job(
        "tl.associate",
        on_result(bc.tl.associate),
        {"SciPy": lambda data: partial(rivals.associations, data.fitted.obsm["bicluster_members"], data.raw.obs)},
    ),
]

ALONE = [
    Job("tl.nmf", call(bc.tl.nmf, "logs")),
    Job("tl.nmf, nsNMF", _one_nmf("logs", method="nonsmooth")),
    Job("tl.nmf, SNMF/R", _one_nmf("logs", method="sparse")),
    Job("tl.bmf", call(bc.tl.bmf, "binary", layer=None)),
    Job("tl.bmf, Boolean", call(bc.tl.bmf, "binary", layer=None, product="boolean"), sizes=UP_TO_MEDIUM),
    Job("tl.select_cutoffs", call(bc.tl.select_cutoffs, "x"), sizes=("small",)),
    Job("tl.smf", call(bc.tl.smf, "ratios", FACTORS_PER_GROUP)),
    Job("tl.samba", call(bc.tl.samba, "logs"), sizes=("small",)),
    Job("tl.opsm", call(bc.tl.opsm, "logs"), sizes=("small",)),
    Job("tl.proximus", call(bc.tl.proximus, "binary", layer=None), sizes=("small",)),
    Job("tl.project", lambda data: partial(bc.tl.project, data.with_values(data.x), data.fitted)),
    Job("metrics.match_score", on_result(bc.metrics.match_score, "group")),
    Job("metrics.enrichment_summary", on_result(bc.metrics.enrichment_summary)),
    Job("get.summary", on_result(bc.get.summary)),
    Job("pl.heatmap", drawn(bc.pl.heatmap)),
    Job("io.write_tables", on_result(bc.io.write_tables, "tables", overwrite=True)),
    Job("report.write", on_result(bc.report.write, "report.html")),
    Job("biclusterpy run", command()),
    Job("R: bicluster()", served("R", "bicluster", "x")),
    Job("R: nmf()", served("R", "nmf", "logs")),
]
