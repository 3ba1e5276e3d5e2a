"""Reading files beside pandas and scanpy."""

import gzip
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import scanpy as sc
from pyarrow import csv
from scipy import io, sparse
from timing import best_time, show

import biclusterpy as bc

N_GENES, N_SAMPLES = 60_000, {"small": 40, "medium": 200, "large": 1000}
Case = tuple[str, Path, str, Callable[[Path], object]]


def tables(folder: Path, n_genes: int, n_samples: int) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.lognormal(3, 2, n_genes), (n_samples, n_genes))
    logs = np.log2(counts + 1).round(4)
    gaps = np.where(rng.random(logs.shape) < 0.01, np.nan, logs)
    genes = {"gene": [f"ENSG{gene:011}" for gene in range(n_genes)]}
    for name, values in {"counts.tsv": counts, "logs.tsv": logs, "gaps.tsv": gaps, "counts.tsv.gz": counts}.items():
        table = pa.table(genes | {f"s{at}": pa.array(row, from_pandas=True) for at, row in enumerate(values)})
        with gzip.open(folder / name, "wb", 1) if name.endswith("gz") else (folder / name).open("wb") as file:
            csv.write_csv(table, file, csv.WriteOptions(delimiter="\t"))
        yield (
            f"{name}, {n_genes:,} × {n_samples:,}",
            folder / name,
            "pandas.read_csv",
            partial(pd.read_csv, sep="\t", index_col=0),
        )


def cells(folder: Path, n_genes: int = 20_000, n_cells: int = 10_000) -> Case:
    rng = np.random.default_rng(0)
    counts = sparse.random(n_genes, n_cells, 0.05, "csc", np.int32, rng, lambda n: 1 + rng.poisson(1, n))
    with gzip.open(folder / "matrix.mtx.gz", "wb", 1) as file:
        io.mmwrite(file, counts)
    with gzip.open(folder / "features.tsv.gz", "wt") as file:
        file.writelines(f"E{gene}\tG{gene}\tGene Expression\n" for gene in range(n_genes))
    with gzip.open(folder / "barcodes.tsv.gz", "wt") as file:
        file.writelines(f"cell{cell}\n" for cell in range(n_cells))
    return f"10x folder, {n_genes:,} × {n_cells:,}", folder, "scanpy.read_10x_mtx", sc.read_10x_mtx


def reading(options) -> None:
    with tempfile.TemporaryDirectory() as name:
        rows = []
        for case, path, peer, read in [*tables(Path(name), N_GENES, N_SAMPLES[options.size[-1]]), cells(Path(name))]:
            ours, theirs = (best_time(partial(reader, path), 2, budget=2) for reader in (bc.io.read, read))
            rows.append({"File": case, "io.read (s)": ours, "Speed-up": f"{theirs / ours:.1f}× {peer}"})
        show(rows)
