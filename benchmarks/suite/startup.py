"""Whole processes: the first call with and without compiled code, the import, and the command line."""

import os
import subprocess
import sys
import tempfile
from functools import partial

from timing import best_time, show

import biclusterpy as bc

ON_ALL_AML = "import biclusterpy as bc; a = bc.datasets.all_aml(); "
FIRST_CALLS = {
    "loading alone": "",
    "tl.bicluster": "bc.tl.bicluster(a)",
    "tl.nmf": "bc.tl.nmf(a, 3)",
    "pp.binarize, tl.bmf": "bc.pp.binarize(a); bc.tl.bmf(a, 3)",
    "tl.psmf": "bc.pp.log_ratio(a); bc.tl.psmf(a, 10, layer='log_ratio')",
    "tl.enrich": "bc.tl.from_members(a, a.X[:, :3] > 20, a.X[:3].T > 2000, key_added='x'); bc.tl.enrich(a, 'go_bp')",
}
PEER = ON_ALL_AML + "from sklearn.decomposition import NMF; NMF(3).fit(a.X)"
RUN = "run all_aml.csv --annotations samples.csv --gene-sets go_bp -o results --force"


def first_calls(_) -> None:
    """A new process for each figure, from its start to its end."""
    commands = {name: ["-c", ON_ALL_AML + call] for name, call in FIRST_CALLS.items()}
    commands |= {"scikit-learn's NMF": ["-c", PEER], "biclusterpy run, with GO": ["-m", "biclusterpy", *RUN.split()]}
    adata, rows = bc.datasets.all_aml(), []
    with tempfile.TemporaryDirectory() as folder:
        adata.var[["symbol"]].join(adata.to_df().T).to_csv(f"{folder}/all_aml.csv")
        adata.obs.to_csv(f"{folder}/samples.csv")
        for number, (name, words) in enumerate(commands.items()):
            run = partial(python, *words, cwd=folder, env=os.environ | {"NUMBA_CACHE_DIR": f"{folder}/{number}"})
            cold, warm = best_time(run, 1), best_time(run, 2, budget=3)
            rows.append({"New process, ALL/AML": name, "First ever (s)": cold, "Later (s)": warm})
    show(rows)


def python(*words: str, **options) -> None:
    subprocess.run([sys.executable, *words], check=True, capture_output=True, **options)
