from ._compare import compare as compare
from ._enrichment import enrichment_summary as enrichment_summary
from ._match import match_score as match_score
