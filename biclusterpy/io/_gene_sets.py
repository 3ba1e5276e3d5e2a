"""Gene sets from GMT and GAF files."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from biclusterpy.io._text import PathLike, existing, read_utf8

GAF_COLUMNS = 15


class GeneSets(dict[str, list[str]]):
    """A dict from each term to its genes, with the terms' `descriptions` beside it."""

    def __init__(
        self,
        sets: Mapping[str, list[str]] | Iterable[tuple[str, list[str]]] = (),
        descriptions: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(sets)
        self.descriptions = dict(descriptions or {})

    def __repr__(self) -> str:
        return f"GeneSets with {len(self):,} terms"


def read_gene_sets(path: PathLike) -> GeneSets:
    """Read gene sets from a GMT or GAF file, compressed or not."""
    path = existing(path)
    lines = read_utf8(path).decode().splitlines()
    return _gaf(path, lines) if ".gaf" in path.name.lower() else _gmt(path, lines)


def _gmt(path: Path, lines: list[str]) -> GeneSets:
    sets = GeneSets()
    for line in filter(str.strip, lines):
        term, description, *genes = map(str.strip, line.split("\t"))
        sets[term] = list(dict.fromkeys(filter(None, genes)))
        sets.descriptions[term] = description
    return sets


def _gaf(path: Path, lines: list[str]) -> GeneSets:
    members: dict[str, dict[str, None]] = {}
    for line in filter(str.strip, lines):
        if not line.startswith("!"):
            _, _, symbol, qualifier, term, *_ = line.split("\t")
            if "NOT" not in qualifier.split("|"):
                members.setdefault(term, {})[symbol] = None
    return GeneSets({term: list(genes) for term, genes in members.items()})
