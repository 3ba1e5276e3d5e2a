"""What every method returns."""

from dataclasses import dataclass, field
from typing import Any

from biclusterpy._core.arrays import Array, Mask


@dataclass
class Biclusters:
    """k biclusters of a samples (`obs`) × genes (`var`) matrix.

    Attributes
    ----------
    obs_members, var_members
        Who belongs to each bicluster; k columns.
    obs_factors, var_factors
        The factors; the memberships as 0/1 if not given.
    obs_strength
        Picks the primary bicluster of a sample that is in several; the size of its factors if not given.
    direction, score
        Per gene and bicluster: +1 or -1, and the strength that ranks genes, larger being stronger.
    slots
        Per gene, the indices of its factors from primary on; -1 where unused.
    model
        Whatever else was learned, as one vector over genes per name.
    table
        Figures of the biclusters, as one vector of length k per name.
    diagnostics
        Numbers, text and traces that describe the fit; nothing per gene or sample.
    """

    obs_members: Mask
    var_members: Mask
    obs_factors: Array | None = None
    var_factors: Array | None = None
    obs_strength: Array | None = None
    direction: Array | None = None
    score: Array | None = None
    slots: Array | None = None
    model: dict[str, Array] = field(default_factory=dict)
    table: dict[str, Array] = field(default_factory=dict)
    diagnostics: dict[str, Any] = field(default_factory=dict)

    @property
    def k(self) -> int:
        return self.obs_members.shape[1]
