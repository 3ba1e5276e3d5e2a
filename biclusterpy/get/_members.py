"""The samples and genes of one bicluster."""

import numpy as np
from anndata import AnnData

from biclusterpy._arguments import listing, one_of, whole_number
from biclusterpy._core.arrays import Array
from biclusterpy._docs import documented
from biclusterpy._store import Stored

SYMBOL_COLUMNS = ("symbol", "gene_symbol", "gene_symbols", "gene symbol", "gene_name", "feature_name")


@documented
def genes(
    adata: AnnData,
    label: str | int,
    key: str | None = None,
    *,
    direction: str | None = None,
    n: int | None = None,
    gene_symbols: str | None = None,
) -> list[str]:
    """The names of a bicluster's genes, strongest first.

    Parameters
    ----------
    {adata}
    label
        The bicluster, such as `"0"` or `0`.
    {key}
    direction
        Only the `"up"` or the `"down"` genes.
    n
        At most this many.
    gene_symbols
        A column of `var` to take the names from; a gene with no entry there keeps its own name.

    Examples
    --------
    >>> import biclusterpy as bc
    >>> len(bc.get.genes(bc.datasets.prelic(), "0", n=3))
    3
    """
    stored = Stored(adata, key)
    column = stored.column(label)
    ranked = ranked_genes(stored, column)
    if direction is not None:
        one_of("direction", direction, ["up", "down"])
        if stored.direction is None:
            raise ValueError(f"The result {stored.key!r} ({stored.method}) has no directions. Leave direction out.")
        ranked = ranked[stored.direction[ranked, column] == (1 if direction == "up" else -1)]
    return gene_names(adata, gene_symbols)[ranked[: None if n is None else whole_number("n", n, 0)]].tolist()


@documented
def samples(adata: AnnData, label: str | int, key: str | None = None) -> list[str]:
    """The names of a bicluster's samples, in the data's order.

    Parameters
    ----------
    {adata}
    label
        The bicluster, such as `"0"` or `0`.
    {key}

    Examples
    --------
    >>> import biclusterpy as bc
    >>> len(bc.get.samples(bc.datasets.prelic(), "0"))
    10
    """
    stored = Stored(adata, key)
    return adata.obs_names[stored.obs_members[:, stored.column(label)]].tolist()


@documented
def bicluster(adata: AnnData, label: str | int, key: str | None = None) -> AnnData:
    """One bicluster as a view of the AnnData, with its strongest genes first.

    Parameters
    ----------
    {adata}
    label
        The bicluster, such as `"0"` or `0`.
    {key}

    Examples
    --------
    >>> import biclusterpy as bc
    >>> bc.get.bicluster(bc.datasets.prelic(), "0").shape
    (10, 10)
    """
    stored = Stored(adata, key)
    column = stored.column(label)
    return adata[stored.obs_members[:, column], ranked_genes(stored, column)]


def ranked_genes(stored: Stored, column: int) -> Array:
    """The positions of a bicluster's genes, strongest first."""
    strength = np.abs(stored.var_factors[:, column]) if stored.score is None else stored.score[:, column]
    members = np.flatnonzero(stored.var_members[:, column])
    return members[np.argsort(-strength[members], kind="stable")]


def symbol_column(adata: AnnData) -> str | None:
    """The column of `var` that holds gene symbols, if there is one."""
    columns = {str(name).lower(): name for name in adata.var.columns}
    return next((columns[name] for name in SYMBOL_COLUMNS if name in columns), None)


def gene_names(adata: AnnData, column: str | None) -> Array:
    """Names to show: a column of `var` where it has an entry, else `var_names`."""
    names = np.asarray(adata.var_names, dtype=object)
    if column is None:
        return names
    if column not in adata.var.columns:
        raise KeyError(f"{column!r} is not a column of adata.var; columns: {listing(adata.var.columns)}.")
    symbols = adata.var[column].astype("string").fillna("").to_numpy(object)
    return np.where(symbols == "", names, symbols)
