"""The project's stated targets that have no peer, and those on the bundled data."""

import tracemalloc
from functools import partial

from dueck2005 import atlas
from timing import best_time, show

import biclusterpy as bc
from suite import jobs, rivals
from suite.contest import measure
from suite.inputs import Data, simulate
from suite.startup import python


def targets(options) -> None:
    cohort, tissues = Data(bc.datasets.all_aml(), 3), Data(atlas(), 50)
    tenth, whole = (bc.datasets.sparse_factors(50, n_genes=n_genes) for n_genes in (2271, 22_709))

    def seconds(contender, data=cohort):
        return measure("", contender, data, options.limit * 3).seconds

    def speed_up(ours, peer, data=cohort):
        ratio = seconds(peer, data) / (time := seconds(ours, data))
        return f"{time:.2g} s, {ratio:.1f}×"

    jobs.warm_up([jobs.call(bc.tl.bmf, "binary", layer=None), jobs.call(bc.tl.nmf, "x"), jobs.enrich], "dense")
    survey = {"ranks": [2, 3, 4, 5], "n_runs": 30}
    lists = Data(tissues.raw[:, ~tissues.raw.var["original_name"].duplicated()].copy(), 50)
    default, psmf = jobs.call(bc.tl.bicluster, "x", 0), jobs.call(bc.tl.psmf, "x")
    rows = [
        ("`import biclusterpy`, with Python's start", "0.1 s", best_time(partial(python, "-c", "import biclusterpy"))),
        ("`biclusterpy --help`", "0.3 s", best_time(partial(python, "-m", "biclusterpy", "--help"))),
        ("`tl.bicluster`, 200 × 20,000", "2 s", seconds(default, simulate("dense", "medium", options.seed))),
        ("`tl.select_cutoffs`, ALL/AML, k = 3", "seconds", seconds(jobs.call(bc.tl.select_cutoffs, "x"))),
        (
            "`tl.rank_survey`, ALL/AML, 120 fits, beside scikit-learn",
            "4×",
            speed_up(jobs.call(bc.tl.rank_survey, "x", 0, **survey), lambda d: partial(rivals.restarts, d.x, **survey)),
        ),
        ("`tl.enrich`, tissue atlas, 50 lists, beside gseapy", "30×", speed_up(jobs.enrich, jobs.with_gseapy, lists)),
        (
            "`tl.psmf`, tissue atlas, C = 50, beside scikit-learn's NMF",
            "2×",
            speed_up(psmf, jobs.plain(rivals.nmf_of_genes, "x"), tissues),
        ),
        (
            "`tl.psmf`, 55 × 22,709, beside a tenth of the genes",
            "linear",
            f"{seconds(psmf, Data(whole, 50)):.2g} s : {seconds(psmf, Data(tenth, 50)):.2g} s",
        ),
        ("`tl.psmf`, 55 × 22,709, memory allocated", "1,000 MB", f"{_peak(partial(bc.tl.psmf, whole, 50)):.0f} MB"),
    ]
    show([{"Job": job, "Target": aim, "Measured": x if isinstance(x, str) else f"{x:.2g} s"} for job, aim, x in rows])


def _peak(job) -> float:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6
