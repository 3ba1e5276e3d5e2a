"""The steps from data to an explained result."""

import warnings
from pathlib import Path
from typing import Any

from anndata import AnnData

from biclusterpy import get, tl
from biclusterpy._settings import inform
from biclusterpy.io._gene_sets import GeneSets
from biclusterpy.io._libraries import load_gene_sets, source_name
from biclusterpy.metrics._methods import run_method


def load_libraries(sources: list[str] | None) -> dict[str, GeneSets]:
    """Before the fit, so that a wrong name costs no time."""
    named = {source_name(source): source for source in sources or []}
    if len(named) < len(set(sources or [])):
        raise ValueError("Two files of gene sets have the same name, under which both would be stored. Rename one.")
    return {name: load_gene_sets(source) for name, source in named.items()}


def fit(adata: AnnData, method: str, k: int | None, **arguments: Any) -> None:
    inform(f"Fitting with the method {method!r}.")
    run_method(adata, method, k, **arguments)


def explain(adata: AnnData, key: str, libraries: dict[str, GeneSets], gene_symbols: str | None = None) -> None:
    """Test annotations and gene sets. Gene sets that do not fit the data do not cost the user the fit."""
    tl.associate(adata, key=key)
    for name, sets in libraries.items():
        try:
            tl.enrich(adata, sets, key=key, name=name, gene_symbols=gene_symbols)
        except ValueError as error:
            warnings.warn(
                f"No enrichment for {name}. {error} For probes or ids, add their symbols with "
                "`biclusterpy enrich --gene-annotations FILE`.",
                stacklevel=2,
            )


def announce(adata: AnnData, key: str, folder: Path) -> None:
    summary = get.summary(adata, key)[["n_samples", "n_genes", "top_genes"]].reset_index()
    print(summary.to_string(index=False, max_rows=40) if len(summary) else "No biclusters were found.")
    print(f"Wrote {folder}. Start with {folder / 'report.html'}")
