"""Where `pp.binarize` keeps its thresholds in an AnnData, and the layer that they make."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from anndata import AnnData

from biclusterpy import _store
from biclusterpy._core.arrays import Block
from biclusterpy._core.discretize import Thresholds

_COLUMNS = ["lower", "upper", "norm_share"]


@dataclass
class Binarization:
    """Thresholds on the layer `source` (`"X"` for X). If `deferred`, no 0/1 layer was written."""

    thresholds: Thresholds
    source: str
    deferred: bool


def read(adata: AnnData, key: str | None) -> Binarization | None:
    """The binarization that the layer `key` stands for, if that is one."""
    record = _record(adata, key)
    if not record or bool(record["deferred"]) == (key in adata.layers):
        return None
    names = [name for name in _COLUMNS if f"var/{key}_{name}" in list(record["stored"])]
    if any(f"{key}_{name}" not in adata.var for name in names):
        return None
    columns = {name: np.asarray(adata.var[f"{key}_{name}"], float) for name in names}
    thresholds = Thresholds.from_columns(columns, np.ravel(record["blank_levels"]))
    return Binarization(thresholds, str(record["params"]["layer"]), bool(record["deferred"]))


def check_key(adata: AnnData, key: str, source: str | None) -> None:
    """Refuse a key under which anything but an earlier binarization would be overwritten."""
    _store._check_name("key_added", key)
    if key in ("X", source):
        raise ValueError(f"key_added={key!r} would replace the data that is being binarized. Choose another.")
    wanted = {f"layers/{key}", f"uns/{key}", *(f"var/{key}_{name}" for name in _COLUMNS)}
    _store.refuse_overwriting(adata, key, wanted - set(_record(adata, key).get("stored", [])))


def write(adata: AnnData, key: str, thresholds: Thresholds, layer: Block | None, params: Mapping[str, Any]) -> None:
    """Replace the binarization under `key`; without a `layer` it is deferred."""
    entries: dict[str, Any] = {f"var/{key}_{name}": values for name, values in thresholds.columns().items()}
    if layer is not None:
        entries[f"layers/{key}"] = layer
    entries[f"uns/{key}"] = {
        "params": {name: value for name, value in params.items() if value is not None},
        "deferred": layer is None,
        "blank_levels": np.array(thresholds.blank_levels, float),
        "stored": [*entries, f"uns/{key}"],
    }
    _store.detach(adata)
    for path in _record(adata, key).get("stored", []):
        place, name = path.split("/")
        if name in getattr(adata, place):
            del getattr(adata, place)[name]
    for path, value in entries.items():
        place, name = path.split("/")
        getattr(adata, place)[name] = value


def _record(adata: AnnData, key: str | None) -> Mapping[str, Any]:
    record = adata.uns.get(key)
    return record if isinstance(record, Mapping) and {"deferred", "stored"} <= record.keys() else {}
