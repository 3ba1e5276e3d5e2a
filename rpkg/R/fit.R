#' Find biclusters, with nothing to tune
#'
#' Finds groups of genes that are high or low together in a group of samples. The function works out the scale of the
#' data, learns each gene's threshold and direction, chooses the number of biclusters, and reports none if there are
#' none.
#'
#' @param x Expression with genes in rows: a matrix, a data frame, a sparse matrix (kept sparse), a
#'   `SummarizedExperiment` or a `SingleCellExperiment`. `NA` is a missing value. A data frame may have the genes' names
#'   as its first column, if they are text.
#' @param k The most biclusters to return; chosen from the data if `NULL`.
#' @param ... Further arguments of the Python function, by name, such as `n_jobs`, or `mask_obs` and `mask_var`: logical
#'   vectors of the samples and the genes to use.
#' @param assay The name or position of an experiment's assay; by default the first.
#' @param seed A whole number, which gives exactly the result of Python's `rng`. If `NULL` it is drawn from R's
#'   generator, so [set.seed()] governs the result.
#' @param key The name to store the result under.
#'
#' @return For a matrix or data frame, a [biclusters] object. An experiment comes back annotated:
#' * `colData` and `rowData` gain `key`, a factor of each sample's and gene's primary bicluster, and the matrices
#'   `<key>_members` and `<key>_factors` with a column per bicluster. `rowData` also gains what the method knows about
#'   each gene, such as `<key>_direction` and `<key>_score`.
#' * `metadata` gains `key`, with the parameters and the biclusters' figures.
#' * The `reducedDims` of a `SingleCellExperiment` gain `key`, the samples' factors.
#'
#' Biclusters are labelled `"0"`, `"1"` and so on, as in Python.
#' @seealso [enrich()], [associate()], [project()], [report()]; [bmf()], [nmf()] and [psmf()] for other methods.
#' @examples
#' leukaemia <- example_data("all_aml")
#' result <- bicluster(leukaemia$expression, seed = 0)
#' summary(result)
#' @export
bicluster <- function(x, k = NULL, ..., assay = NULL, seed = NULL, key = "bicluster") {
  fit("tl.bicluster", x, list(n_biclusters = k, ...), assay, seed, key)
}

#' Binary matrix factorization
#'
#' Factorizes 0/1 data into binary sample and gene factors, as in Zhang et al. (2010).
#'
#' @inheritParams bicluster
#' @param x 0/1 data with genes in rows, as [binarize()] returns it, in any of the forms that [bicluster()] takes.
#' @param k The number of biclusters.
#' @param method How the factors become binary: `"threshold"` or `"penalty"`.
#' @param product `"standard"`, or `"boolean"` for biclusters that overlap.
#' @param assay The name or position of an experiment's assay; by default `"binary"`, or else the first.
#' @inherit bicluster return
#' @references Zhang et al. (2010), Data Mining and Knowledge Discovery 20:28.
#' @examples
#' leukaemia <- example_data("all_aml")
#' bmf(binarize(leukaemia$expression, "fold_change", up = 7, down = 1 / 9), 3, seed = 0)
#' @export
bmf <- function(x, k, ..., method = "threshold", product = "standard", assay = NULL, seed = NULL, key = "bmf") {
  if (is.null(assay) && is_experiment(x) && "binary" %in% assay_names(x)) assay <- "binary"
  fit("tl.bmf", x, list(n_biclusters = k, method = method, product = product, ...), assay, seed, key)
}

#' Probabilistic sparse matrix factorization
#'
#' Explains each gene by a few of `k` factors, as in Dueck et al. (2005).
#'
#' @inheritParams bicluster
#' @param k The number of factors.
#' @param max_per_gene The most factors that one gene may use.
#' @inherit bicluster return
#' @references Dueck, Morris and Frey (2005), Bioinformatics 21:i144.
#' @examples
#' logged <- log2(example_data("tissue_atlas")$expression[1:2000, ] + 1)
#' psmf(pmax(logged - apply(logged, 1, median), 0), 10, seed = 0)
#' @export
psmf <- function(x, k, ..., max_per_gene = 3, assay = NULL, seed = NULL, key = "psmf") {
  fit("tl.psmf", x, list(n_factors = k, max_per_gene = max_per_gene, ...), assay, seed, key)
}

#' Non-negative matrix factorization
#'
#' Factorizes non-negative data, and reads a bicluster from each factor.
#'
#' @inheritParams bicluster
#' @param k The number of factors.
#' @param loss `"frobenius"` or `"kl"`.
#' @param method `"standard"`, `"nonsmooth"` (nsNMF) or `"sparse"` (SNMF/R).
#' @inherit bicluster return
#' @examples
#' nmf(example_data("all_aml")$expression, 3, seed = 0)
#' @export
nmf <- function(x, k, ..., loss = "frobenius", method = "standard", assay = NULL, seed = NULL, key = "nmf") {
  fit("tl.nmf", x, list(n_factors = k, loss = loss, method = method, ...), assay, seed, key)
}

#' Mark the values in which a gene is active
#'
#' Makes the 0/1 data that [bmf()] needs. Missing values become 0.
#'
#' @inheritParams bicluster
#' @param method `"fold_change"`, `"zscore"`, `"quantile"`, `"midrange"`, `"mixture"` or `"detected"`. By default
#'   `"fold_change"` if a cutoff is given, and `"mixture"` otherwise.
#' @param up,down The cutoffs for high and for low values; for `"fold_change"`, as multiples of the gene's mean.
#' @param ... Further arguments of the Python function, by name, such as `normalize = TRUE`.
#' @param key The name of the assay to add to an experiment.
#' @return A 0/1 matrix, sparse if `x` is. An experiment gains it as an assay, and the genes' thresholds in `rowData`,
#'   with which [bmf()] tells up from down genes and [project()] binarizes new samples.
#' @examples
#' binary <- binarize(example_data("all_aml")$expression, "zscore", up = 2)
#' mean(binary)
#' @export
binarize <- function(x, method = NULL, ..., up = NULL, down = NULL, assay = NULL, seed = NULL, key = "binary") {
  data <- as_dataset(x)
  assay <- assay_name(data, assay)
  if (identical(assay, key)) stop("key = \"", key, "\" would replace the assay that is being binarized.", call. = FALSE)
  data <- store("pp.binarize", data, list(method = method, up = up, down = down, ...), assay, seed, key)
  if (is_experiment(x)) {
    return(annotate_experiment(x, data, key))
  }
  `dimnames<-`(data$assays[[key]], dimnames(data$assays[[assay]]))
}

#' Place new samples in a fitted result
#'
#' Genes are matched by name, and a message says how many were found.
#'
#' @inheritParams bicluster
#' @param x The new samples, on the scale of the fitted ones, in any of the forms that [bicluster()] takes.
#' @param reference A result of [bicluster()], [bmf()], [nmf()] or [psmf()].
#' @param key The result of `reference` to use; may be left out if there is only one.
#' @param assay The name or position of an experiment's assay; by default the one named like the fitted assay, or else
#'   the first.
#' @return As for [bicluster()], for the new samples and under the reference's key.
#' @examples
#' expression <- example_data("all_aml")$expression
#' fitted <- nmf(expression[, c(TRUE, FALSE)], 3, seed = 0)
#' bicluster_samples(project(expression[, c(FALSE, TRUE)], fitted), "0")
#' @export
project <- function(x, reference, ..., assay = NULL, key = NULL) {
  reference <- biclusters(reference, key)
  key <- reference$key
  data <- as_dataset(x)
  if (!(data$has_gene_names && reference$has_gene_names) && !identical(data$gene_names, reference$gene_names)) {
    stop("Genes are matched by name, so give both `x` and the fitted data row names.", call. = FALSE)
  }
  fitted_assay <- reference$metadata[[key]]$assay
  assay <- assay_name(data, assay %||% if (fitted_assay %in% names(data$assays)) fitted_assay)
  adata <- as_anndata(without_record(data, key), assay)
  arguments <- list(adata = adata, reference = as_anndata(reference, keys = key), key = key, ...)
  returned(x, with_record(data, key, call_python("annotate", "tl.project", arguments, key), assay), key)
}

fit <- function(name, x, arguments, assay, seed, key) {
  data <- as_dataset(x)
  returned(x, store(name, data, arguments, assay_name(data, assay), seed, key), key)
}

store <- function(name, data, arguments, assay, seed, key) {
  if (!is.character(key) || length(key) != 1 || is.na(key) || !nzchar(key)) {
    stop("`key` must be one name.", call. = FALSE)
  }
  # An assay from binarize() goes with its thresholds and the expression that it was made from.
  made <- data$metadata[[assay]]
  layer <- if (is_record(made) && !is_result(made) && made$assay %in% names(data$assays)) assay
  if (!is.null(layer)) assay <- made$assay
  seed <- seed %||% sample.int(.Machine$integer.max, 1)
  shared <- list(adata = as_anndata(without_record(data, key), assay, layer), layer = layer, rng = seed, key_added = key)
  with_record(data, key, call_python("annotate", name, c(shared, arguments), key), assay)
}
