"""Binary matrix factorization: many starts, the choice among them, and the final memberships."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from biclusterpy._core.arrays import Array, Block, Mask
from biclusterpy._core.biclusters import Biclusters
from biclusterpy._core.bmf_boolean import BooleanSearch
from biclusterpy._core.bmf_members import boolean_members, overlaps, packed, standard_members
from biclusterpy._core.bmf_rounding import grid_thresholds, normalize, penalty_factors, refine_thresholds, squared_error
from biclusterpy._core.constant_samples import constant_at, constant_levels
from biclusterpy._core.discretize import Thresholds
from biclusterpy._core.matrix import Matrix, Parts, pad_rows
from biclusterpy._core.nmf_solver import Objective, Solution, solve_starts
from biclusterpy._core.parallel import checkpoint, parallel_map
from biclusterpy._core.products import Operand, product, transposed_product
from biclusterpy._core.working_sample import working_sample
from biclusterpy._settings import progress

N_INIT = 20
NMF_TOLERANCE, NMF_ITERATIONS = 1e-4, 100
NEAR_BEST = 0.01
MAX_ALTERNATIONS, MAX_FULL_PASSES = 20, 3
BOOLEAN_SEARCHES = 4


@dataclass
class _Candidate:
    samples: Mask
    genes: Mask
    error: float
    unrounded: tuple[Array, Array, Array] | None = None  # w, h and the grid's thresholds


def fit_bmf(
    matrix: Matrix,
    k: int,
    rng: np.random.Generator,
    *,
    method: str = "threshold",
    boolean: bool = False,
    n_init: int = N_INIT,
) -> Biclusters:
    """k biclusters of a 0/1 matrix. Some may be empty."""
    sample, varying = working_sample(matrix, rng, k), matrix.summary.varying_columns
    active = varying & (sample.summary.column_sum > 0)
    genes, errors = np.zeros((matrix.shape[1], k), bool), []
    if active.any() and sample.summary.varying_rows.any():
        core = sample.select(sample.summary.varying_rows, active)
        genes[active], errors = _search(core, k, method, boolean, n_init, rng)
    return _finish(matrix, genes, boolean, sample.shape != matrix.shape, errors)


def place_bmf(matrix: Matrix, fitted: Biclusters, params: Mapping[str, Any], found: Mask) -> tuple[Array, Mask]:
    """Factors and memberships of new samples: expression if the fit's thresholds are known, and 0/1 if not."""
    if "upper" in fitted.model:
        thresholds = Thresholds.from_columns(fitted.model, np.ravel(fitted.diagnostics["blank_levels"]))
        matrix = thresholds.of_genes(found).apply(matrix).kept()
    elif matrix.summary.n_missing or not matrix.summary.binary:
        raise ValueError("The reference was fitted directly on 0/1 data, so the new data must be 0/1 too. Binarize it.")
    usable = ~constant_at(matrix.summary, fitted.diagnostics["constant_levels"])
    (samples, _), _ = _assign(matrix, fitted.var_members[found], params["product"] == "boolean", usable)
    return samples.astype(np.float32), samples


def directions(source: Matrix, thresholds: Thresholds, result: Biclusters, genes: Mask) -> Array | None:
    """For each gene and bicluster, whether most of its 1s there were high (+1) or low (-1) values of `source`.

    The result covers the masked `genes`. `None` if `source` no longer gives the 1s that were factorized.
    """

    def count(block: Block, samples: Mask) -> Parts:
        marks = thresholds.mark(block), thresholds.only_above().mark(block)
        return (), tuple(transposed_product(ones, samples)[genes].astype(float) for ones in marks)

    ones, high = source.sweep(count, result.obs_members)[1]
    if not np.array_equal((ones * result.var_members).sum(0), result.table["n_ones"]):
        return None
    return np.where(2 * high >= ones, 1, -1).astype(np.int8)


def _search(
    core: Matrix, k: int, method: str, boolean: bool, n_init: int, rng: np.random.Generator
) -> tuple[Mask, list[float]]:
    """The genes of the chosen start, and every start's error, on a matrix in memory with no constant row or column."""
    x, rank = sparse.csr_array(core.rows()), min(k, *core.shape)
    starts = solve_starts(
        core, rank, n_init, Objective(), rng, tol=NMF_TOLERANCE, max_iter=NMF_ITERATIONS, svd_first=True
    )
    rounded = parallel_map(partial(_round, x, method), progress(starts, "starts", n_init))
    candidates = list(progress(rounded, "rounding", n_init))
    if boolean:
        search = BooleanSearch(x)
        covers = sorted(parallel_map(search.settle, [start.genes for start in candidates]), key=lambda c: -c.saved)
        jobs = list(zip(covers, rng.spawn(BOOLEAN_SEARCHES), strict=False))
        covers[: len(jobs)] = progress(parallel_map(lambda job: search.improve(*job), jobs), "searches", len(jobs))
        candidates = [_Candidate(cover.samples, cover.genes, x.nnz - cover.saved) for cover in covers]
    chosen = _most_typical(candidates)
    genes = chosen.genes
    if chosen.unrounded is not None:
        _, h, _ = chosen.unrounded
        genes = h > refine_thresholds(x, *chosen.unrounded)[1]
    if not boolean:
        genes = _alternate(core, genes, MAX_ALTERNATIONS)
    return pad_rows(genes.T, np.arange(k) < rank).T, [candidate.error for candidate in candidates]


def _round(x: Block, method: str, start: Solution) -> _Candidate:
    w, h = normalize(start.w.T, start.h.T)
    if method == "penalty":
        samples, genes = penalty_factors(x, w, h)
        return _Candidate(samples, genes, squared_error(x.nnz, product(x, genes), samples, genes))
    cuts, error = grid_thresholds(x, w, h)
    return _Candidate(w > cuts[0], h > cuts[1], error, (w, h, cuts))


def _most_typical(candidates: list[_Candidate]) -> _Candidate:
    """Of the starts near the lowest error, the one whose sample groups agree best with the others'.

    The lowest error alone often spends a bicluster on a single odd sample.
    """
    n_tiny = np.array([((start.samples.sum(0) < 2) | ~start.genes.any(0)).sum() for start in candidates])
    errors = np.array([start.error for start in candidates])
    near = errors <= (1 + NEAR_BEST) * errors.min()
    kept = [index for index in np.argsort(errors, kind="stable") if near[index] and n_tiny[index] == n_tiny[near].min()]
    both = overlaps(np.hstack([candidates[index].samples for index in kept]))
    jaccard = both / np.maximum(np.add.outer(both.diagonal(), both.diagonal()) - both, 1)
    k = len(both) // len(kept)
    agreement = jaccard.reshape(len(kept), k, len(kept), k).max(3).sum((1, 2))
    return candidates[kept[agreement.round(9).argmax()]]


def _alternate(matrix: Matrix, genes: Mask, n_passes: int) -> Mask:
    """Under the ordinary product, refit samples and genes in turn while the error falls."""
    summary, best, best_genes = matrix.summary, -1, genes
    for _ in range(n_passes):
        checkpoint()
        (samples, _), (cross, saved) = _assign(matrix, genes, False, summary.varying_rows)
        if saved <= best:
            return best_genes
        best, best_genes = saved, genes
        genes = standard_members(cross, overlaps(samples))[0] & summary.varying_columns[:, None]
        if np.array_equal(genes, best_genes):
            break
    return genes


def _assign(matrix: Matrix, genes: Mask, boolean: bool, usable: Mask) -> Parts:
    """One pass. Per sample: its memberships and its 1s in each bicluster. Totals: Xᵀ W and the errors saved."""
    factors, given = Operand(genes), packed(genes.T) if boolean else overlaps(genes)

    def assign(block: Block, usable: Mask) -> Parts:
        ones = product(block, factors)
        if boolean:
            samples, saved = boolean_members(packed(block) * usable[:, None], given)
        else:
            samples, saved = standard_members(ones * usable[:, None], given)
        return (samples, ones), (transposed_product(block, samples).astype(float), saved)

    return matrix.sweep(assign, usable)


def _finish(matrix: Matrix, genes: Mask, boolean: bool, sampled: bool, errors: list[float]) -> Biclusters:
    """The last step assigns the samples exactly as `place_bmf` does."""
    summary = matrix.summary
    if sampled and not boolean:
        genes = _alternate(matrix, genes, MAX_FULL_PASSES)
    # Ties go to the earlier bicluster, so the order is fixed before the samples are assigned.
    genes = genes[:, np.argsort(-(summary.column_sum @ genes), kind="stable")]
    (samples, ones), (cross, saved) = _assign(matrix, genes, boolean, summary.varying_rows)
    sizes = samples.sum(0)
    genes = genes & (sizes > 0)
    outside = (summary.column_sum[:, None] - cross) / np.maximum(len(samples) - sizes, 1)
    n_ones = (cross * genes).sum(0)
    return Biclusters(
        samples,
        genes,
        obs_strength=ones / np.maximum(genes.sum(0), 1),
        score=(cross / np.maximum(sizes, 1) - outside) * (sizes > 0),
        table={"n_ones": n_ones.astype(np.int64), "density": n_ones / np.maximum(sizes * genes.sum(0), 1)},
        diagnostics={
            "error": summary.n_nonzero - saved,
            "start_errors": np.array(errors, float),
            "constant_levels": constant_levels(summary),
        },
    )
