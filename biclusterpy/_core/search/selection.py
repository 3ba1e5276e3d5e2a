"""Choosing among the candidates: each must be significant, and explain genes that the others do not."""

from collections.abc import Callable, Sequence

import numpy as np

from biclusterpy._core.arrays import Array, Mask, jaccard
from biclusterpy._core.search.candidates import BROAD, NEARLY_ALL, Candidates, share_inside
from biclusterpy._core.search.chance import group_price
from biclusterpy._core.search.markers import CLEAR_CUT, UP_PREFERENCE, separation

# Real data has graded variation without end, so gradients stop at this many, or at as many as are clear-cut.
MOST_GRADED = 3
FAR = 1.5
BEYOND_DOUBT = FAR * CLEAR_CUT
OWN_SHARE = 0.05
SAME_AXIS = 0.95  # correlation of scores
NEAR_COPY = 0.8  # Jaccard index; a few of a group's genes always fit some slight variant of it better


def choose(pool: Candidates, significant: Callable[[int], bool], k: int | None) -> list[int]:
    """The candidates to report, at most k."""
    if k is None:
        return _explaining(pool, significant)
    clusters = _owning(pool, [group for group in np.flatnonzero(pool.level == k).tolist() if significant(group)])
    clusters = _explaining(pool, significant, clusters)[:k] if len(clusters) < k else clusters
    sharp = (pool.level == 0) & (pool.separation > CLEAR_CUT)
    sharpest = _explaining(pool, lambda group: sharp[group] and significant(group))[:k]
    return sharpest if _outshine(pool, sharpest, clusters) else clusters


def _outshine(pool: Candidates, sharpest: list[int], clusters: list[int]) -> bool:
    """Whoever gives k mostly means k classes, so other groups replace the clusters only for good reason.

    They must be about as sharp and explain the clusters' own markers, or be far sharper and beyond doubt.
    """
    if len(sharpest) < max(len(clusters), 1):
        return False
    ours, theirs = (np.abs(pool.evidence[groups]).max(0, initial=0) for groups in (sharpest, clusters))
    markers = theirs > pool.price
    explains = (UP_PREFERENCE * ours > theirs)[markers].sum() >= NEARLY_ALL * markers.sum()
    if not explains and pool.separation[sharpest].min() <= BEYOND_DOUBT:
        return False
    return _clarity(pool, sharpest) > (NEARLY_ALL if explains else FAR) * _clarity(pool, clusters)


def _explaining(pool: Candidates, significant: Callable[[int], bool], start: Sequence[int] = ()) -> list[int]:
    """Add the candidate that explains most of what is left, while that pays for naming its samples.

    Groups that leave no doubt go first, then the broad clusters, then other clear-cut groups, then graded ones.
    """
    signed = pool.evidence[:, (np.abs(pool.evidence) > pool.price).any(0)]
    evidence, up = np.abs(signed), signed > 0
    clear, broad = pool.separation > CLEAR_CUT, (pool.level > 0) & (pool.level <= BROAD)
    rank, cost = (
        4 * (pool.separation > BEYOND_DOUBT) + 2 * broad + clear,
        group_price(len(pool.members), pool.members.sum(0)),
    )
    likeness = _correlations(pool.scores)
    repeats = (likeness > SAME_AXIS) | ((likeness < -SAME_AXIS) & ~(broad & _two_sided(pool, signed)))
    repeats |= jaccard(pool.members, pool.members) > NEAR_COPY

    chosen: list[int] = []
    left = np.ones(len(rank), bool)
    best_up, best_down = np.full((2, signed.shape[1]), pool.price, np.float32)

    def take(group: int) -> None:
        chosen.append(group)
        np.maximum(best_up, signed[group], out=best_up)
        np.maximum(best_down, -signed[group], out=best_down)
        left[repeats[group]] = left[group] = False
        if (~clear[chosen]).sum() >= max(MOST_GRADED, clear[chosen].sum()):
            left[~clear & ~broad] = False

    for group in start:
        take(group)
    while len(groups := np.flatnonzero(left)):
        # A gene that is down in a chosen group can still be the marker of the group in which it is up.
        taken_over = up[groups] & (2 * evidence[groups] > best_down)
        news = np.maximum(evidence[groups] - np.where(taken_over, best_up, np.maximum(best_up, best_down)), 0)
        gain = (news * np.where(up[groups], UP_PREFERENCE, 1)).sum(1) - cost[groups]
        left[groups[gain <= 0]] = False
        for group in groups[np.lexsort([-gain, -rank[groups]])]:
            if left[group] and significant(group):
                take(group)
                break
            left[group] = False
    redundant = _unions(pool.members[:, chosen], clear[chosen])
    return [group for group, drop in zip(chosen, redundant, strict=True) if group in start or not drop]


def _two_sided(pool: Candidates, signed: Array) -> Mask:
    """Splits whose sides are both biclusters: there is a dip between them, and each has many genes up."""
    strong = np.abs(signed) > np.abs(signed).max(1, initial=4 * pool.price, keepdims=True) / 4
    fewer, more = np.sort([(strong & (signed > 0)).sum(1), (strong & (signed < 0)).sum(1)], axis=0)
    return (separation(pool.scores, pool.members, confidence=0.5) > CLEAR_CUT) & (fewer - np.sqrt(fewer) > more / 2)


def _unions(members: Mask, clear: Mask) -> Mask:
    """Groups that only join smaller clear-cut ones that overlap, whose shared genes then cover them."""
    sizes = members.sum(0)
    inner = (share_inside(members) >= NEARLY_ALL) & clear[:, None]
    outermost = inner & ~(inner @ inner)
    times_covered = members.astype(float) @ outermost
    covered = ((times_covered > 0) & members).sum(0)
    return (covered >= NEARLY_ALL * sizes) & (NEARLY_ALL * times_covered.sum(0) > covered)


def _owning(pool: Candidates, groups: list[int]) -> list[int]:
    """Those that are the best explanation of a fair share of their markers, and not merely what others leave."""
    markers = np.abs(pool.evidence[groups]) > pool.price
    claims = np.maximum(UP_PREFERENCE * pool.evidence[groups], -pool.evidence[groups]) * markers
    owned = (markers & (claims == claims.max(0, initial=0))).sum(1)
    return [group for group, own, total in zip(groups, owned, markers.sum(1), strict=True) if own > OWN_SHARE * total]


def _clarity(pool: Candidates, groups: list[int]) -> float:
    """The mean over samples of the separation of the sharpest group that each is in."""
    return float((pool.members[:, groups] * pool.separation[groups]).max(1, initial=0).mean())


def _correlations(scores: Array) -> Array:
    centred = scores - scores.mean(0)
    unit = centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-20)
    return unit.T @ unit
