from ._associations import associations as associations
from ._enrichment import enrichment as enrichment
from ._members import bicluster as bicluster
from ._members import genes as genes
from ._members import samples as samples
from ._summary import summary as summary
