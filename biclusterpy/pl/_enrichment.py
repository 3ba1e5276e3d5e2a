"""Enriched terms as dots."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from biclusterpy import get
from biclusterpy._arguments import whole_number
from biclusterpy._docs import documented
from biclusterpy._store import Stored
from biclusterpy.get._layout import chosen_columns
from biclusterpy.pl._margins import colour_scale, side_legend
from biclusterpy.pl._style import FAINT, INK, MUTED, ORDERED, SMALL, axes, plain, say_empty

TERMS_IN_ALL, MOST_TERMS_EACH = 30, 10
MOST_ROWS = 60
LARGEST_DOT = 120  # square points
ARROWS = {"up": " ↑", "down": " ↓"}


@documented
def enrichment(
    adata: AnnData,
    key: str | None = None,
    *,
    name: str | None = None,
    bicluster: str | int | Sequence[str | int] | None = None,
    n_terms: int | None = None,
    alpha: float = 0.05,
    ax: Axes | None = None,
) -> Axes:
    """Draw the best enriched terms of each bicluster as a dot plot.

    Each gene list with a significant term is a column: a bicluster, its up (↑) or down (↓) genes, or one of
    PSMF's slots. A dot marks every list in which a shown term is significant; its area is the number of
    overlapping genes and its colour the adjusted p-value. At most 60 terms are shown, each list's best first.

    Parameters
    ----------
    {adata}
    {key}
    name
        The analysis of `tl.enrich` or `tl.gsea`; the latest if not given.
    bicluster
        The bicluster to show, or several; all if not given.
    n_terms
        The most terms to take from each list; by default about 30 in all.
    alpha
        The largest adjusted p-value to show.
    ax
        Where to draw; a new figure if not given.

    Examples
    --------
    >>> import biclusterpy as bc
    >>> adata = bc.datasets.prelic()
    >>> bc.tl.enrich(adata, {"planted": bc.get.genes(adata, "0")})
    >>> [label.get_text() for label in bc.pl.enrichment(adata).get_yticklabels()]
    ['planted']
    """
    stored = Stored(adata, key)
    labels = [stored.labels[column] for column in chosen_columns(stored, bicluster)]
    n_terms = None if n_terms is None else whole_number("n_terms", n_terms)
    if not 0 < alpha <= 1:
        raise ValueError(f"alpha must be above 0 and at most 1, got {alpha!r}.")
    table = get.enrichment(adata, key, name=name)
    table = table[table["bicluster"].isin(labels) & (table["p_adjusted"] <= alpha)]
    if table.empty:
        return say_empty(axes(ax, 4, 2), f"No term has an adjusted p-value up to {alpha:g}")

    table = table.assign(list=_list_names(table))
    terms = _best_terms(table, n_terms)
    dots = table[table["term"].isin(terms.index)]
    lists = pd.Index(dots["list"].unique())
    texts = [plain(text, 60) for text in terms]
    width = float(np.clip(0.4 * len(lists), 1, max(5, 0.17 * len(lists))))
    ax = axes(ax, width + 0.06 * max(map(len, texts)) + 1.6, max(2.4, 0.19 * len(terms)) + 0.7)
    _draw_dots(ax, lists.get_indexer(dots["list"]), terms.index.get_indexer(dots["term"]), dots)
    crowded = 0.08 * max(map(len, lists)) > width / len(lists)
    ax.set_xticks(range(len(lists)), lists, rotation=90 * crowded)
    ax.set_yticks(range(len(terms)), texts)
    ax.set(xlim=(-0.6, len(lists) - 0.4), ylim=(len(terms) - 0.3, -0.7), xlabel="Bicluster", axisbelow=True)
    ax.grid(color=FAINT, linewidth=0.5)
    ax.tick_params(length=0)
    ax.spines[:].set(visible=True, color=FAINT)
    return ax


def _list_names(table: pd.DataFrame) -> pd.Series:
    names = table["bicluster"] + table["direction"].map(lambda direction: ARROWS.get(direction, ""))
    if "slot" in table and table["slot"].max() > 1:
        names += " (slot " + table["slot"].astype(str) + ")"
    return names


def _best_terms(table: pd.DataFrame, n_terms: int | None) -> pd.Series:
    """The text to show for each chosen term, in the order of the lists."""
    lists = table.groupby("list", sort=False)
    n_terms = n_terms or int(np.clip(TERMS_IN_ALL // len(lists), 1, MOST_TERMS_EACH))
    best = table.assign(place=lists.cumcount()).reset_index(drop=True)
    best = best[best["place"] < n_terms].sort_values(["place", "p_adjusted"], kind="stable")
    best = best.drop_duplicates("term").head(MOST_ROWS).sort_index().set_index("term", drop=False)
    # Some collections put a link or "na" where the description belongs.
    useless = best["description"].fillna("").str.fullmatch(r"|na|https?://.*", case=False)
    return best["description"].mask(useless, best["term"])


def _draw_dots(ax: Axes, x: np.ndarray, y: np.ndarray, dots: pd.DataFrame) -> None:
    p_values = dots["p_adjusted"].to_numpy(float)
    # A permutation test can give exactly 0.
    strength = -np.log10(np.maximum(p_values, p_values[p_values > 0].min(initial=1e-3)))
    most = max(1, dots["overlap"].max())
    points = ax.scatter(x, y, _area(dots["overlap"].to_numpy(float), most), strength, edgecolor=INK, linewidth=0.4)
    points.set(cmap=ORDERED.reversed(), clim=(0, max(2, strength.max())), zorder=3)
    colour_scale(ax, points, "−log$_{10}$ adjusted p", ticks=MaxNLocator(3, integer=True))
    steps = [step for step in MaxNLocator(4, integer=True).tick_values(0, most) if 0 < step <= most]
    keys = [
        Line2D([], [], marker="o", linestyle="", color=MUTED, markersize=_area(step, most) ** 0.5) for step in steps
    ]
    side_legend(ax, keys, [f"{step:g}" for step in steps], True, title="Genes", title_fontsize=SMALL, labelspacing=0.7)


def _area(n_genes: np.ndarray | float, most: int) -> np.ndarray:
    return np.maximum(LARGEST_DOT * n_genes / most, 8)
