"""Write the result files that later versions must keep reading: `python tests/stored/write.py`.

Each goes into a folder named after this version, beside a JSON file of what was read from it before it was saved.
Files that exist are left alone. They stand for results that users have, so never write them again to make a test pass.
"""

import json
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import anndata as ad
import numpy as np
import pandas as pd

import biclusterpy as bc

PROJECTING = ("bicluster", "bmf", "nmf", "psmf")


def cohort() -> ad.AnnData:
    """Intensities with three groups of samples, each with genes that are up and genes that are down."""
    rng, groups = np.random.default_rng(0), np.repeat([0, 1, 2], 10)
    logs = rng.normal(7, 0.4, (30, 60))
    for group in range(3):
        logs[groups == group, 15 * group : 15 * group + 10] += 4
        logs[groups == group, 15 * group + 10 : 15 * group + 15] -= 4
    obs = pd.DataFrame({"label": pd.Categorical.from_codes(groups, ["a", "b", "c"])}, [f"s{i}" for i in range(30)])
    return ad.AnnData(np.exp2(logs).astype(np.float32), obs, pd.DataFrame(index=[f"g{i}" for i in range(60)]))


def bmf(adata: ad.AnnData) -> None:
    bc.pp.binarize(adata, up=2, down=0.1)
    bc.tl.bmf(adata, 3)


def psmf(adata: ad.AnnData) -> None:
    bc.pp.log_ratio(adata)
    bc.tl.psmf(adata, 3, layer="log_ratio")


def imported(adata: ad.AnnData) -> None:
    samples, genes = adata.obs_names, adata.var_names
    bc.tl.from_members(adata, [samples[:12], samples[10:20]], [genes[:17], genes[15:30]], key_added="imported")


FITS: dict[str, Callable[[ad.AnnData], object]] = {
    "bicluster": bc.tl.bicluster,
    "bmf": bmf,
    "nmf": lambda adata: bc.tl.nmf(adata, 3, mask_obs=adata.obs_names != "s0", mask_var=adata.var_names != "g1"),
    "psmf": psmf,
    "clusters": lambda adata: bc.tl.cluster_genes(adata, 3, method="kmeans"),
    "isa": bc.r.isa,
    "imported": imported,
}


def content(adata: ad.AnnData, key: str) -> dict[str, object]:
    summary = bc.get.summary(adata, key)
    # top_genes is a display, whose wording may change.
    tables = {
        "summary": summary.drop(columns="top_genes").reset_index(),
        "associations": bc.get.associations(adata, key),
        "enrichment": bc.get.enrichment(adata, key, name="blocks"),
    }
    return {
        "samples": {label: bc.get.samples(adata, label, key) for label in summary.index},
        "genes": {label: bc.get.genes(adata, label, key) for label in summary.index},
        "tables": {name: table.to_dict("list") for name, table in tables.items()},
        "projects": key in PROJECTING,
    }


def main() -> None:
    folder = Path(__file__).with_name(version("biclusterpy"))
    folder.mkdir(exist_ok=True)
    for key, fit in FITS.items():
        if (path := folder / f"{key}.h5ad").exists():
            continue
        adata = cohort()
        fit(adata)
        bc.tl.associate(adata)
        bc.tl.enrich(adata, {f"block {i}": adata.var_names[15 * i : 15 * i + 15] for i in range(4)}, name="blocks")
        path.with_suffix(".json").write_text(json.dumps(content(adata, key), allow_nan=False) + "\n")
        adata.write_h5ad(path)


if __name__ == "__main__":
    main()
