"""Run the library's functions for R, and hand back their messages, warnings and errors as data."""

import io
import sys
import warnings
from contextlib import redirect_stderr
from operator import attrgetter
from typing import Any

from biclusterpy_wire import Buffer, from_r, to_r

import biclusterpy

__all__ = ["Buffer", "run"]

PLOT_DPI = 200


class Messages(io.StringIO):
    """Keeps messages for R, but lets progress bars through."""

    def __init__(self) -> None:
        super().__init__()
        self._console = sys.stderr

    def write(self, text: str) -> int:
        is_bar = "\r" in text or "\x1b" in text
        return (self._console.write(text) or 0) if is_bar else super().write(text)


def run(action: str, function: str, arguments: Any, target: str | None) -> dict[str, Any]:
    """Call one of the library's functions, such as `"tl.bmf"`, under one of the actions below."""
    outcome: dict[str, Any] = {}
    with warnings.catch_warnings(record=True) as caught, redirect_stderr(Messages()) as messages:
        try:
            outcome["value"] = to_r(ACTIONS[action](attrgetter(function)(biclusterpy), from_r(arguments), target))
        except Exception as error:
            # str() of a KeyError puts its message in quotes.
            text = error.args[0] if isinstance(error, KeyError) and error.args else error
            outcome["error"] = str(text) or type(error).__name__
    for_users = [w for w in caught if not issubclass(w.category, DeprecationWarning | PendingDeprecationWarning)]
    return outcome | {
        "messages": [line for line in messages.getvalue().splitlines() if line.strip()],
        "warnings": list(dict.fromkeys(str(warning.message) for warning in for_users)),
    }


def value(function: Any, arguments: dict[str, Any], _: None) -> Any:
    return function(**arguments)


def annotate(function: Any, arguments: dict[str, Any], key: str) -> dict[str, Any]:
    """All that the function stored under the key, by `"place/name"`; layers with genes in rows."""
    function(**arguments)
    adata, entries = arguments["adata"], {}
    for path in adata.uns[key]["stored"]:
        place, name = path.split("/")
        entry = getattr(adata, place)[name]
        entries[str(path)] = entry.T.astype("int8") if place == "layers" else entry
    return entries


def draw(function: Any, arguments: dict[str, Any], path: str) -> None:
    from matplotlib import pyplot

    figure = function(**arguments).figure
    try:
        figure.savefig(path, dpi=PLOT_DPI, bbox_inches="tight")
    finally:
        pyplot.close(figure)


def load(function: Any, arguments: dict[str, Any], _: None) -> dict[str, Any]:
    adata = function(**arguments)
    return {"expression": adata.X.T, "samples": adata.obs, "genes": adata.var}


ACTIONS = {action.__name__: action for action in [value, annotate, draw, load]}
