skip_if_not_installed("biclust")

test_that("biclust's functions take the converted result", {
  local_plot()
  x <- planted()
  result <- nmf(x, 3, seed = 0)
  converted <- as_biclust(result)
  block <- biclust::bicluster(x, converted, 1)[[1]]
  expect_setequal(rownames(block), bicluster_genes(result, "0"))
  expect_identical(colnames(block), bicluster_samples(result, "0"))
  expect_output(methods::show(converted), "Number of Clusters found:  3")
  expect_error(biclust::drawHeatmap(x, converted, 1), NA)
  expect_error(biclust::parallelCoordinates(x, converted, 1), NA)
})
