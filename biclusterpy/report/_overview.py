"""The heatmap as an image inside the page."""

import warnings
from base64 import b64encode
from io import BytesIO

from matplotlib import style
from matplotlib.figure import Figure

from biclusterpy import pl
from biclusterpy._store import Stored

# Text stays text, for the browser to draw in any script; the salt makes the file the same each time.
SVG_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "biclusterpy"}


def heatmap_source(stored: Stored, annotations: list[str]) -> str | None:
    """A data URI of the overview, or `None` if there are no biclusters or no values to draw."""
    adata, fitted = stored.adata, stored.params.get("layer", "X")
    # The fitted values, unless they were reduced to 0/1 and the expression is still there.
    layer = fitted if fitted in adata.layers and (fitted != "binary" or adata.X is None) else None
    if not stored.k or (layer is None and adata.X is None):
        return None
    image = BytesIO()
    with style.context(["default", SVG_STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((11, 7), layout="constrained")  # unknown to pyplot, so no window or notebook shows it
        pl.heatmap(adata, stored.key, annotations=annotations, layer=layer, ax=figure.add_subplot())
        figure.savefig(image, format="svg", dpi=200, metadata={"Date": None})
    return "data:image/svg+xml;base64," + b64encode(image.getvalue()).decode()
