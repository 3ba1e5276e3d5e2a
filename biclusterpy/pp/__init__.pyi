from ._binarize import binarize as binarize
from ._log_ratio import log_ratio as log_ratio
