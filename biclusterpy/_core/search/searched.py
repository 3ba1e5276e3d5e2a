"""The rows that the search holds in memory."""

from copy import copy
from itertools import pairwise

import numpy as np
from scipy import sparse

from biclusterpy._core.arrays import Array, Mask, csr_view, with_values
from biclusterpy._core.lanes import WIDTH, load, multiply_add, spread, store
from biclusterpy._core.parallel import kernel, n_threads, parallel_map
from biclusterpy._core.products import Operand
from biclusterpy._core.search.markers import Contrast, Tally, contrast, tally, with_everyone
from biclusterpy._core.search.scale import Views


class Searched:
    """Sparse rows are kept by gene too: their many sums over groups are several times faster that way."""

    def __init__(self, views: Views, tested: Mask) -> None:
        self.values, self.tested, self.n = views.values, tested, views.values.shape[0]
        self._views, self._by_gene = views, None
        if sparse.issparse(self.values):
            # As the two parts of a complex number, values and amounts are transposed together.
            pairs = self.values.data.astype(np.complex64)
            pairs.imag = 0 if views.amounts is None else views.amounts.data
            self._by_gene = with_values(self.values, pairs).tocsc()

    def of_genes(self, genes: Array) -> "Searched":
        part = copy(self)
        part.values, part.tested = self.values[:, genes], self.tested[genes]
        if self._by_gene is None:
            part._views = Views(part.values, *(None if view is None else view[:, genes] for view in self._views[1:]))
        else:
            part._by_gene = self._by_gene[:, genes]
        return part

    def contrast(self, members: Mask) -> Contrast:
        return contrast(self._tally(members), self.tested)

    def moments(self) -> tuple[Array, Array]:
        """Each gene's mean and variance."""
        sums = self._tally(np.zeros((self.n, 0), bool))
        mean = sums.values[0].astype(float) / self.n
        return mean, sums.squares[0] / self.n - mean**2

    def profiles(self, genes: Array) -> Array:
        """A new array of genes × samples."""
        if self._by_gene is None:
            return np.ascontiguousarray(self.values.T[genes])
        chosen = self._by_gene[:, genes]
        return csr_view(chosen.data.real.copy(), chosen.indices, chosen.indptr, self.n).toarray()

    def _tally(self, members: Mask) -> Tally:
        if (pairs := self._by_gene) is None:
            return tally(self._views, members)
        groups = Operand(with_everyone(members))
        sums = [groups.zeros(pairs.shape[1]) for _ in range(3)]
        padded = groups.padded

        def add_up(span: tuple[int, int]) -> None:
            genes = slice(*span)
            _sum_by_gene(pairs.data, pairs.indices, pairs.indptr[span[0] :], padded, *(part[genes] for part in sums))

        list(parallel_map(add_up, pairwise(np.linspace(0, pairs.shape[1], n_threads() + 1, dtype=int).tolist())))
        values, squares, amounts = (groups.trimmed(part).T for part in sums)
        sizes = groups.values.sum(0, dtype=float)
        return Tally(sizes, values, squares, amounts[:0] if self._views.amounts is None else amounts)


@kernel
def _sum_by_gene(
    pairs: Array, samples: Array, indptr: Array, groups: Array, values: Array, squares: Array, amounts: Array
) -> None:
    width = groups.shape[1]
    for gene in range(len(values)):
        for lane in range(0, width, WIDTH):
            value_sum = square_sum = amount_sum = spread(0)
            for at in range(np.uint64(indptr[gene]), np.uint64(indptr[gene + 1])):
                value, inside = pairs[at].real, load(groups, samples[at] * width + lane)
                value_sum = multiply_add(spread(value), inside, value_sum)
                square_sum = multiply_add(spread(value * value), inside, square_sum)
                amount_sum = multiply_add(spread(pairs[at].imag), inside, amount_sum)
            store(values, gene * width + lane, value_sum)
            store(squares, gene * width + lane, square_sum)
            store(amounts, gene * width + lane, amount_sum)
