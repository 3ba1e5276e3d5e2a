# The R side of foreign.py: Rscript serve.R METHOD N_SAMPLES N_GENES K. Genes are rows here.

arguments <- commandArgs(trailingOnly = TRUE)
method <- arguments[1]
n_samples <- as.integer(arguments[2])
n_genes <- as.integer(arguments[3])
k <- as.integer(arguments[4])

read_all <- function(file, what, size) readBin(file, what, file.size(file) / size)
values <- read_all("values", "double", 8)
x <- if (file.exists("indices")) {
  Matrix::sparseMatrix(
    read_all("indices", "integer", 4),
    p = read_all("indptr", "integer", 4), x = values, dims = c(n_genes, n_samples), index1 = FALSE
  )
} else {
  matrix(values, n_genes)
}

with_nmf <- function(algorithm) {
  library(NMF)
  x <- as.matrix(x) + 1e-9 # it refuses empty genes
  function() {
    fit <- nmf(x, k, algorithm, seed = 1)
    profiles <- if (algorithm == "nsNMF") smoothing(fit(fit)) %*% coef(fit) else coef(fit)
    list(t(profiles), basis(fit))
  }
}

with_ours <- function(name, ...) {
  job <- getExportedValue("biclusterpy", name)
  job(x[1:500, 1:40], ..., seed = 0) # starts Python
  function() {
    job(x, ..., seed = 0)
    list(numeric(), numeric())
  }
}

fit <- switch(method,
  rcppml = {
    library(Matrix)
    loadNamespace("RcppML")
    function() with(RcppML::nmf(x, k, seed = 1, verbose = FALSE), list(t(h * d), w))
  },
  plaid = {
    library(biclust)
    x <- as.matrix(x)
    function() {
      found <- biclust(x, BCPlaid(), verbose = FALSE)
      list(if (found@Number) matrix(t(found@NumberxCol), n_samples), if (found@Number) found@RowxNumber)
    }
  },
  lee = ,
  brunet = ,
  nsNMF = with_nmf(method),
  bicluster = with_ours(method),
  with_ours(method, k)
)

set.seed(0)
orders <- file("stdin", "r")
repeat {
  cat("\nready\n")
  flush(stdout())
  if (!length(readLines(orders, 1))) break
  factors <- fit()
  writeBin(as.double(factors[[1]]), "w")
  writeBin(as.double(factors[[2]]), "h")
}
