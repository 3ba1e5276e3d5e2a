"""Draw the images of docs/plots.md: `python docs/images/draw.py`."""

from io import BytesIO
from pathlib import Path

from PIL import Image

import biclusterpy as bc


def save(drawn, name):
    buffer = BytesIO()
    drawn.figure.savefig(buffer, format="png", dpi=110)
    # A palette of 256 colours keeps the file small.
    Image.open(buffer).convert("RGB").quantize(dither=Image.Dither.NONE).save(Path(__file__).with_name(f"{name}.png"))


adata = bc.datasets.all_aml()
bc.tl.bicluster(adata, 3)
save(bc.pl.heatmap(adata, annotations="label"), "heatmap")
save(bc.pl.rank_survey(bc.tl.rank_survey(adata, range(2, 6), loss="kl")), "rank_survey")
save(bc.pl.cutoffs(bc.tl.select_cutoffs(adata, 3)), "cutoffs")

tissues = bc.datasets.tissue_atlas()
bc.tl.bicluster(tissues, 8)
bc.tl.enrich(tissues, "go_bp")
save(bc.pl.enrichment(tissues, n_terms=2), "enrichment")

planted = bc.datasets.prelic(5, size=5, overlap=2)
save(bc.pl.membership(planted), "membership")
save(bc.pl.overlap(planted), "overlap")
