# Python with R and the packages that biclusterpy.r calls:
#     conda env create -f environment.yml
name: biclusterpy
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - r-base=4.4
  - r-biclust
  - r-isa2 # for non-commercial use only
  - r-nmf
  - r-reticulate
  - rpy2
  - pip:
      - .
