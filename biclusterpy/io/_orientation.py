"""Notice a table that has its genes in columns."""

import re
from functools import cache
from pathlib import Path

from biclusterpy._arguments import listing
from biclusterpy.datasets._bundled import go_bp

GENE_ID = re.compile(
    r"ENS[A-Z]*[GT]\d{6}|.*_at$|ILMN_\d|A_\d\d_P\d|[NX][MR]_\d{6}|AT\dG\d{5}|FBgn\d|WBGene\d|(?i:gene)[ _.-]?\d"
)
SAMPLE_ID = re.compile(r"GSM\d|[SED]RR\d|TCGA-|GTEX-|.*[ACGT]{14}|(?i:sample|patient|subject|donor|cell)[ _.-]?\d")
N_LOOKED_AT = 200


def refuse_transposed(path: Path, rows: list[str], columns: list[str]) -> None:
    if _mostly(GENE_ID, rows) or _mostly(SAMPLE_ID, columns):
        return
    wide = len(columns) > max(1000, 10 * len(rows))
    if (wide or _mostly(SAMPLE_ID, rows) or _mostly(GENE_ID, columns) or _symbols(columns)) and not _symbols(rows):
        raise ValueError(
            f"{path} looks transposed: genes should be rows, but its {len(rows):,} rows are {listing(rows, most=3)}, "
            f"and its {len(columns):,} columns are {listing(columns, most=3)}. If the columns are genes, pass "
            "genes_in='columns'; if the table is right as it is, genes_in='rows'."
        )


def _spread(names: list[str]) -> list[str]:
    return names[:: 1 + len(names) // N_LOOKED_AT]


def _mostly(pattern: re.Pattern[str], names: list[str]) -> bool:
    return 2 * sum(bool(pattern.match(name)) for name in _spread(names)) > len(_spread(names))


def _symbols(names: list[str]) -> bool:
    """Whether many names are gene symbols. Short ones such as C1, F2 and T3 name samples just as often."""
    shaped = [name.upper() for name in _spread(names) if re.fullmatch(r"[A-Za-z]{2}[A-Za-z\d-]+", name)]
    enough = len(_spread(names)) / 4
    return len(shaped) > enough and len(_known_symbols().intersection(shaped)) > enough


@cache
def _known_symbols() -> frozenset[str]:
    return frozenset().union(*go_bp().values())
