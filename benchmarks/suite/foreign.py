"""Contenders in R, or in a Python with NumPy 1. Each loads the matrix first, and then fits whenever it is told to."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from scipy import sparse

from suite.contest import Contender

# Set from the command line.
programs = {"R": "Rscript", "Python": sys.executable}
SCRIPTS = {"R": Path(__file__).with_name("serve.R"), "Python": Path(__file__).with_name("serve.py")}


def outside(contender: Contender) -> Contender:
    """Mark a contender that starts a program, so that nothing in this process could warm it up."""
    contender.outside = True
    return contender


def served(language: str, method: str, values: str) -> Contender:
    """A method of the language's script, on one of the forms of the data. Returns its two factors."""

    def set_up(data):
        x = getattr(data, values)
        (x.data if sparse.issparse(x) else x).astype(float).tofile("values")
        if sparse.issparse(x):
            x.indices.astype(np.int32).tofile("indices")
            x.indptr.astype(np.int32).tofile("indptr")
        with Path("log").open("w") as log:
            process = subprocess.Popen(
                [programs[language], SCRIPTS[language], method, *map(str, [*x.shape, data.k])],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                bufsize=0,
                env=os.environ | {"RETICULATE_PYTHON": sys.executable, "MPLBACKEND": "agg"},
            )

        def wait():
            if b"ready\n" not in process.stdout:
                raise RuntimeError(" ".join(Path("log").read_text().splitlines()[-3:]))

        def fit():
            process.stdin.write(b"\n")
            wait()
            return tuple(np.fromfile(name).reshape(-1, size).T for name, size in zip("wh", x.shape, strict=True))

        wait()
        return fit

    return outside(set_up)
