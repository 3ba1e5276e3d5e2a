library(testthat)
library(biclusterpy)

# check.R names the files that another R runs, so that it can treat any skip as a failure.
elsewhere <- Sys.getenv("BICLUSTERPY_TESTED_ELSEWHERE")
test_check("biclusterpy", filter = if (nzchar(elsewhere)) elsewhere, invert = nzchar(elsewhere))
