"""The steps from data to an explained result."""

import warnings
from collections.abc import Iterable
from inspect import signature
from operator import attrgetter
from pathlib import Path
from typing import Any

from anndata import AnnData

import biclusterpy
from biclusterpy import get, tl
from biclusterpy._arguments import listing
from biclusterpy._settings import inform
from biclusterpy.io._gene_sets import GeneSets
from biclusterpy.io._libraries import load_gene_sets, source_name
from biclusterpy.metrics._methods import METHODS, run_method

SET_BY_COMMAND = ("adata", "gene_sets", "gene_symbols", "key", "key_added", "layer", "rng", "n_jobs", "copy")


def load_libraries(sources: list[str] | None) -> dict[str, GeneSets]:
    """Before the fit, so that a wrong name costs no time."""
    named = {source_name(source): source for source in sources or []}
    if len(named) < len(set(sources or [])):
        raise ValueError("Two files of gene sets have the same name, under which both would be stored. Rename one.")
    return {name: load_gene_sets(source) for name, source in named.items()}


def check_options(function: str, options: Iterable[str], also: Iterable[str] = ()) -> None:
    """Refuse an `--option` that the library's `function` does not take, listing those that it does."""
    parameters = signature(attrgetter(function)(biclusterpy)).parameters.values()
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return
    known = [*(parameter.name for parameter in parameters if parameter.name not in SET_BY_COMMAND), *also]
    if unknown := [name for name in options if name not in known]:
        raise ValueError(f"{function} has no option {unknown[0]!r}. It has {listing(known, most=30)}.")


def check_method(name: str, k: int | None, options: dict[str, Any]) -> None:
    """Before the data is read."""
    method = METHODS[name]
    check_options(method.function, options, ["binarize", "up", "down", "normalize"] * (method.takes == "binary"))
    if method.needs_k and k is None and method.k_argument not in options:
        raise ValueError(f"{name} cannot choose the number of biclusters. Give it with -k.")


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
