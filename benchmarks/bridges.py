"""What a bridge adds to R's own time on ALL/AML, once the worker is up."""

import subprocess
import tempfile
from functools import partial

import numpy as np
from timing import best_time, show

import biclusterpy as bc

JOBS = {
    "Cheng-Church": (partial(bc.r.biclust, method="cheng_church", number=5), "biclust(x, BCCC(), number = 5)"),
    "Plaid": (partial(bc.r.biclust, method="plaid"), "biclust(x, BCPlaid())"),
    "xMotifs": (partial(bc.r.biclust, method="xmotifs"), "biclust(discretize(x), BCXmotifs())"),
    "ISA": (partial(bc.r.isa, thr_row=2, thr_col=2, no_seeds=50), "isa(x, thr.row = 2, thr.col = 2, no.seeds = 50)"),
    "NMF": (partial(bc.r.nmf, n_factors=3), "nmf(x, 3)"),
}
SCRIPT = """
suppressMessages({library(biclust); library(isa2); library(NMF)})
x <- matrix(readBin("x.bin", "double", 5000 * 38), 5000)
cat("", min(replicate(3, {set.seed(0); system.time(%s, gcFirst = FALSE)[["elapsed"]]})))
"""


def main() -> None:
    adata, rows = bc.datasets.all_aml(), []
    adata.X = np.log2(adata.X)
    with tempfile.TemporaryDirectory() as folder:
        adata.X.astype(float).tofile(f"{folder}/x.bin")
        for name, (bridge, call) in JOBS.items():
            own = float(subprocess.check_output(["Rscript", "-e", SCRIPT % call], cwd=folder).split()[-1])
            ours = best_time(partial(bridge, adata, key_added="r"), budget=60)
            rows.append({"job": name, "Rscript (s)": own, "bridge (s)": ours, "ratio": ours / own})
    show(rows)


if __name__ == "__main__":
    main()
