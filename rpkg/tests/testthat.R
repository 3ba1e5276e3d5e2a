library(testthat)
library(biclusterpy)

test_check("biclusterpy", stop_on_warning = TRUE)
