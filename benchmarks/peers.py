"""Biclustering tools outside the package. Each stores its result under `key`, where `metrics.compare` reads it."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from sklearn.cluster import SpectralBiclustering, SpectralCoclustering

import biclusterpy as bc
from biclusterpy._core.arrays import dense


def _values(adata: AnnData, log: bool) -> np.ndarray:
    x = dense(adata.X).astype(float)
    return np.log1p(x - min(x.min(), 0)) if log else x


def spectral(adata: AnnData, key: str, k: int, seed: int, checkerboard: bool, log: bool) -> None:
    """scikit-learn's two methods. Both divide by row and column sums, so the data is made positive."""
    x = _values(adata, log)
    model = (SpectralBiclustering if checkerboard else SpectralCoclustering)(k, random_state=seed)
    model.fit(x - min(x.min(), 0) + 1e-6)
    bc.tl.from_members(adata, model.rows_.T, model.columns_.T, key_added=key)


def unpast(adata: AnnData, key: str, k: int, seed: int, program: Path, log: bool) -> None:
    """UnPaSt with its defaults. It needs NumPy 1, so it runs from an environment of its own."""
    table = pd.DataFrame(_values(adata, log).T).rename(index="g{}".format, columns="s{}".format)
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(f"{folder}/x.tsv", sep="\t")
        options = ["--exprs", "x.tsv", "--out_dir", "out", "--clustering", "Louvain", "--seed", str(seed + 1)]
        subprocess.run([program.absolute(), *options], cwd=folder, check=True, capture_output=True)
        path = Path(folder, "out/biclusters.tsv")
        found = pd.read_csv(path, sep="\t", comment="#") if path.exists() else pd.DataFrame()
    members = [
        np.array([names.isin(entry.split()) for entry in found.get(column, [])]).reshape(-1, len(names)).T
        for column, names in [("samples", table.columns), ("genes", table.index)]
    ]
    bc.tl.from_members(adata, *members, key_added=key)
