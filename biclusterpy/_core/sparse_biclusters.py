"""PSMF and SMF from a matrix to biclusters, and the placing of new samples in them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from biclusterpy._core.arrays import Array, Mask
from biclusterpy._core.biclusters import Biclusters
from biclusterpy._core.gene_profiles import GeneProfiles
from biclusterpy._core.matrix import Matrix
from biclusterpy._core.memory import require_memory
from biclusterpy._core.profile_split import split_profiles
from biclusterpy._core.psmf import Posterior, infer
from biclusterpy._core.smf import choose_links, descend
from biclusterpy._core.sparse_model import Links, SparseModel, normal_equations
from biclusterpy._core.sparse_start import start_factors


@dataclass
class _Fit:
    """Links of the scaled genes to profiles with these root mean squares; PSMF adds G × C probabilities."""

    links: Links
    lengths: Array
    probabilities: Array | None
    diagnostics: dict[str, Any]


def fit_sparse_factors(
    matrix: Matrix,
    n_factors: int,
    *,
    variational: bool,
    prior: Array,
    regularize: bool,
    max_iter: int,
    tol: float,
    rng: np.random.Generator,
) -> Biclusters:
    """PSMF if `variational`, else SMF. X is streamed; only arrays with a column per factor are held."""
    (n_samples, n_genes), n_slots = matrix.shape, len(prior)
    require_memory(
        4.0 * n_factors * (n_genes * (n_slots + 24) + 14 * n_samples + 10 * n_factors),
        f"{'PSMF' if variational else 'SMF'} of {n_samples:,} samples × {n_genes:,} genes with {n_factors:,} factors",
        "Ask for fewer factors, or leave out genes with mask_var or samples with mask_obs.",
    )
    genes = GeneProfiles(matrix)
    if genes.n_genes:
        model = SparseModel(genes, min(n_factors, genes.n_genes), prior, regularize)
        fit = (_psmf if variational else _smf)(model, max_iter, tol, rng)
    else:
        nothing = Links(np.empty((0, n_slots), int), np.empty((0, n_slots)), np.empty(0))
        fit = _Fit(
            nothing, np.ones(1), np.empty((0, 0), np.float32) if variational else None, _record(np.empty(0), True)
        )
    return _as_biclusters(genes, fit, n_factors)


def place_psmf(matrix: Matrix, fitted: Biclusters, params: Mapping[str, Any], found: Mask) -> tuple[Array, Mask]:
    """Factors and memberships of samples in a PSMF or SMF result, from the reference's `found` genes."""
    assert fitted.var_factors is not None
    weights = fitted.var_factors[found]
    profiles = _posterior_profiles(matrix, weights, fitted.model["noise"][found])
    return profiles, _members(profiles, fitted.table["threshold"], weights) & matrix.summary.varying_rows[:, None]


def _smf(model: SparseModel, max_iter: int, tol: float, rng: np.random.Generator) -> _Fit:
    links, factors, likelihoods, converged = descend(model, start_factors(model, rng), max_iter, tol)
    return _Fit(links, np.sqrt(factors.gram.diagonal()), None, _record(likelihoods, converged))


def _psmf(model: SparseModel, max_iter: int, tol: float, rng: np.random.Generator) -> _Fit:
    factors = start_factors(model, rng)
    posterior = Posterior(model, choose_links(model, factors), factors)
    energies, likelihoods, converged = infer(posterior, max_iter, tol)
    return _Fit(
        posterior.most_probable(),
        np.sqrt(posterior.profiles.means.gram.diagonal()),
        posterior.link_probabilities(),
        _record(likelihoods, converged) | {"free_energy": np.array(energies)},
    )


def _record(likelihoods: list[float] | Array, converged: bool) -> dict[str, Any]:
    return {"log_likelihood": np.array(likelihoods), "n_iter": len(likelihoods), "converged": converged}


def _as_biclusters(genes: GeneProfiles, fit: _Fit, n_factors: int) -> Biclusters:
    """In the genes' own units, with the factor that is primary for the most genes first."""
    links = fit.links.by_contribution(fit.lengths)
    order = np.argsort(-np.bincount(links.slots[:, 0] + 1, minlength=n_factors + 1)[1:], kind="stable")
    slots = genes.padded(np.append(order.argsort(), -1)[links.slots], -1)
    scaled = links.matrix(n_factors)[:, order].astype(np.float32).toarray()
    weights = genes.padded(scaled * genes.scale[:, None].astype(np.float32))
    noise = links.noise * genes.scale**2
    # Constant genes take no part; they are given a variance that is safe to divide by.
    model = {"noise": genes.padded(noise, noise.min() if len(noise) else 1.0)}
    if fit.probabilities is not None:
        probabilities = genes.padded(np.pad(fit.probabilities, [(0, 0), (0, n_factors - fit.probabilities.shape[1])]))
        model |= {f"probability_{label}": probabilities[:, factor] for label, factor in enumerate(order)}

    profiles = _posterior_profiles(genes.matrix, weights, model["noise"])
    signs, thresholds = split_profiles(profiles)
    profiles *= signs
    weights *= signs
    return Biclusters(
        _members(profiles, thresholds, weights),
        weights != 0,
        profiles,
        weights,
        direction=np.sign(weights),
        score=genes.padded(np.abs(scaled)),
        slots=slots,
        model=model,
        table={"threshold": thresholds},
        diagnostics=fit.diagnostics,
    )


def _posterior_profiles(matrix: Matrix, weights: Array, noise: Array) -> Array:
    """The mean of Z given Y, ψ² and X. In float64, so that a sample's values do not depend on its company."""
    weighted, precision = normal_equations(sparse.csr_array(weights).astype(float), noise)
    right = weighted @ np.linalg.inv(precision)
    return matrix.sweep(lambda block: (((block @ right).astype(np.float32),), ()))[0][0]


def _members(profiles: Array, thresholds: Array, weights: Array) -> Mask:
    """A factor without genes has no samples."""
    return (profiles > thresholds) & weights.any(0)
