from ._bundled import all_aml as all_aml
from ._bundled import go_bp as go_bp
from ._bundled import medulloblastoma as medulloblastoma
from ._bundled import tissue_atlas as tissue_atlas
from ._prelic import prelic as prelic
from ._sparse_factors import sparse_factors as sparse_factors
