from ._biclust import biclust as biclust
from ._isa import isa as isa
from ._nmf import nmf as nmf
