"""The check of plots that take a table instead of an AnnData."""

from typing import Any

import pandas as pd


def require_table(table: Any, source: str, columns: list[str]) -> None:
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"Expected the table that {source} returns, got {type(table).__name__}.")
    if missing := [name for name in columns if name not in table.columns]:
        raise ValueError(f"Expected the table that {source} returns; this one has no column {missing[0]!r}.")
    if table.empty:
        raise ValueError(f"The table from {source} has no rows to draw.")
