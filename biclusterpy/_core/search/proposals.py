"""First guesses at groups of samples: clusters for the large ones, co-switching genes for the rare ones."""

from functools import cached_property

import numpy as np
from scipy import ndimage

from biclusterpy._core.arrays import Array, Mask, dense, one_hot
from biclusterpy._core.parallel import parallel_map
from biclusterpy._core.search.kmeans import kmeans
from biclusterpy._core.search.markers import SMALLEST_GROUP
from biclusterpy._core.search.scale import Views

PANEL_VALUES = 2**23
FEWEST_PANEL_GENES = 2000
CLUSTERING_GENES = 3000
COMPONENTS = 64
# Between plain components (1) and whitened ones (0), so that one strong axis does not hide the rest.
COMPONENT_POWER = 0.75
SEED_PRODUCTS = 2**30
GENES_PER_SEED = 4
MOST_SEEDS = 48


def propose(views: Views, tested: Mask, levels: list[int], rng: np.random.Generator) -> tuple[Mask, Mask]:
    """The clusters of one partition per level, side by side, and the splits suggested by co-switching genes."""
    panel = _Panel(views, tested, rng)
    seeds, _ = parallel_map(lambda prepare: prepare(), [panel.seeds, lambda: panel.components])
    partitions = parallel_map(lambda job: panel.partition(*job), zip(levels, rng.spawn(len(levels)), strict=True))
    return np.hstack(list(partitions)), seeds


class _Panel:
    """The most variable genes, dense and centred, with how well each splits into a low and a high level."""

    def __init__(self, views: Views, tested: Mask, rng: np.random.Generator) -> None:
        values, self.n = views.values, views.values.shape[0]
        mean = np.asarray(values.sum(0, dtype=float)) / self.n
        variance = np.asarray(views.squares.sum(0, dtype=float)) / self.n - mean**2
        size = min(tested.sum(), max(FEWEST_PANEL_GENES, PANEL_VALUES // self.n))
        genes = np.sort(np.argsort(-np.where(tested, variance, -1), kind="stable")[:size])
        self.profiles = np.ascontiguousarray(dense(values[:, genes]).T)
        self.profiles -= mean[genes, None].astype(np.float32)
        self.squares = np.maximum(np.einsum("gs,gs->g", self.profiles, self.profiles), np.float32(1e-20))
        self.excess = _excess(mean[genes], variance[genes])
        chunks = np.array_split(np.arange(size), 1 + self.profiles.size // 2**18)
        self.explained, self.switching = np.hstack(list(parallel_map(self._two_levels, chunks)))
        self._sketch = rng.standard_normal((self.n, min(COMPONENTS, self.n)), np.float32)

    def partition(self, k: int, rng: np.random.Generator) -> Mask:
        """k clusters of the samples, as memberships."""
        basis, gram, lengths = self.components
        n_axes = min(2 * k + 2, len(gram))
        # A noisy sample is far from everything and would claim an axis, so its distance from itself is
        # replaced by what the axes predict (heteroskedastic PCA).
        own = np.zeros(self.n)
        for _ in range(3):
            variances, rotation = np.linalg.eigh(gram - (basis.T * (lengths - own)) @ basis)
            axes, variances = basis @ rotation[:, -n_axes:], np.maximum(variances[-n_axes:], 0)
            own = axes**2 @ variances
        return one_hot(kmeans(axes * variances ** (COMPONENT_POWER / 2), k, rng), k)

    def seeds(self) -> Mask:
        """Splits of the samples by small sets of genes that switch together."""
        # In sparse counts every gene has two levels, so there only unusual variance gives a switching gene away.
        size = int(np.clip(np.sqrt(SEED_PRODUCTS / self.n), 800, 2500))
        pool = np.argsort(np.minimum(_ranks(-self.switching), _ranks(-self.excess)), kind="stable")[:size]
        unit = self.profiles[pool] / np.sqrt(self.squares[pool, None])
        correlation = unit @ unit.T
        closeness = np.abs(correlation)
        count = min(GENES_PER_SEED, len(pool))
        friends = np.argpartition(-closeness, count - 1, axis=1)[:, :count]
        free, seeds = np.ones(len(pool), bool), []
        for gene in np.argsort(-np.take_along_axis(closeness, friends, 1).sum(1), kind="stable"):
            if free[gene] and len(seeds) < MOST_SEEDS:
                weights = correlation[gene, friends[gene]]
                likeness = np.abs(weights @ correlation[friends[gene]])
                free &= likeness < 0.6 * likeness[friends[gene]].mean()
                seeds.append(weights @ unit[friends[gene]])
        profiles = np.array(seeds)
        ordered = np.sort(profiles, axis=1)
        cuts = _split_variances(ordered).argmax(1) + SMALLEST_GROUP - 1
        return (profiles > ordered[np.arange(len(cuts)), cuts, None]).T

    @cached_property
    def components(self) -> tuple[Array, Array, Array]:
        """A basis for the leading axes, the samples' inner products in it, and their squared lengths."""
        # Genes with two distinct levels count for more than genes that are merely noisy.
        weight = 1 / (1.05 - self.explained)
        genes = np.argsort(-weight * self.squares, kind="stable")[:CLUSTERING_GENES]
        weighted = self.profiles[genes] * np.sqrt(weight[genes, None], dtype=np.float32)
        weighted -= (np.sqrt(weight) @ self.profiles / len(weight)).astype(np.float32)
        weighted /= max(np.abs(weighted).max(), 1e-20)
        basis = self._sketch
        for _ in range(3):
            basis = np.linalg.qr(weighted.T @ (weighted @ basis))[0]
        reduced = (weighted @ basis).astype(float)
        return basis.astype(float), reduced.T @ reduced, np.einsum("gs,gs->s", weighted, weighted)

    def _two_levels(self, genes: Array) -> Array:
        """The share of variance that each gene's best split explains, and its likelihood against no split."""
        explained = np.minimum(_split_variances(np.sort(self.profiles[genes], axis=1)) / self.squares[genes, None], 1)
        share = _split_sizes(self.n) / np.float32(self.n)
        labelling = share * np.log(share) + (1 - share) * np.log(1 - share)
        return np.array([explained.max(1), (labelling - np.log(1.02 - explained) / 2).max(1)])


def _excess(mean: Array, variance: Array) -> Array:
    """Each gene's variance over that of genes with a like mean."""
    order = np.argsort(mean, kind="stable")
    return variance / np.maximum(ndimage.median_filter(variance[order], 51)[_ranks(mean)], 1e-20)


def _ranks(values: Array) -> Array:
    return np.argsort(np.argsort(values, kind="stable"))


def _split_sizes(n: int) -> Array:
    return np.arange(SMALLEST_GROUP, n - SMALLEST_GROUP + 1, dtype=np.float32)


def _split_variances(ordered: Array) -> Array:
    """For sorted, centred rows: the sum of squares between the two sides of every allowed split."""
    n = ordered.shape[1]
    below = _split_sizes(n)
    return ordered.cumsum(1)[:, SMALLEST_GROUP - 1 : n - SMALLEST_GROUP] ** 2 * (n / (below * (n - below)))
