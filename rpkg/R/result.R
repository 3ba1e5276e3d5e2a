#' A set of biclusters
#'
#' What [bicluster()] and the other methods return for a matrix. `biclusters()` gets the same object from an annotated
#' experiment, for the samples and genes that it has now. It holds plain R data, the expression included, and can be
#' saved with [saveRDS()].
#'
#' @param x,object A result, or for `biclusters()` also an annotated experiment.
#' @param key The stored result; may be left out if there is only one.
#' @param ... Ignored.
#' @return `summary()` gives a data frame with a row per bicluster: its size, the method's figures and its top genes.
#'   `as.data.frame()` gives a row per member, with its `bicluster`, `type` (`"gene"` or `"sample"`) and `name`, and a
#'   gene's `direction` and `score` where the method knows them.
#' @seealso [bicluster_genes()], [plot.biclusters()], [as_biclust()]
#' @examples
#' result <- nmf(example_data("all_aml")$expression, 3, seed = 0)
#' summary(result)
#' head(as.data.frame(result))
#' @export
biclusters <- function(x, key = NULL) {
  if (!inherits(x, "biclusters") && !is_experiment(x)) {
    stop("Expected a result of bicluster() or another method; got ", class(x)[1], ".", call. = FALSE)
  }
  data <- as_dataset(x)
  keys <- names(Filter(is_result, data$metadata))
  if (!length(keys)) stop("This experiment holds no biclusters. Fit some first with bicluster().", call. = FALSE)
  if (length(key %||% keys) != 1 || !all(key %in% keys)) {
    stop("Choose one of the stored results with `key`: ", toString(keys), ".", call. = FALSE)
  }
  as_result(data, key %||% keys)
}

as_result <- function(data, key) {
  for (other in setdiff(names(Filter(is_result, data$metadata)), key)) data <- without_record(data, other)
  data$key <- key
  structure(data, class = "biclusters")
}

# The arguments that name a result to Python. Only plots need the expression.
about <- function(result, with_expression = FALSE) {
  record <- result$metadata[[result$key]]
  assay <- if (with_expression && record$assay %in% names(result$assays)) record$assay
  layer <- if (!is.null(assay)) intersect(record$params$layer, names(Filter(is_record, result$metadata)))
  list(adata = as_anndata(result, assay, c(result$key, layer)), key = result$key)
}

stored <- function(result, part, suffix) result[[part]][[paste0(result$key, suffix)]]

#' @rdname biclusters
#' @export
print.biclusters <- function(x, ...) {
  record <- x$metadata[[x$key]]
  k <- nrow(record$biclusters)
  cat(sprintf(
    "%d %s in %d genes x %d samples (method: %s)\n", k, ngettext(k, "bicluster", "biclusters"),
    length(x$gene_names), length(x$sample_names), record$method
  ))
  sizes <- lapply(c(n_samples = "samples", n_genes = "genes"), function(part) colSums(stored(x, part, "_members")))
  if (k) print(cbind(as.data.frame(sizes), record$biclusters), digits = 3)
  invisible(x)
}

#' @rdname biclusters
#' @export
summary.biclusters <- function(object, ...) call_python("value", "get.summary", about(object))

#' @rdname biclusters
#' @export
as.data.frame.biclusters <- function(x, ...) {
  genes <- which(stored(x, "genes", "_members"), arr.ind = TRUE)
  samples <- which(stored(x, "samples", "_members"), arr.ind = TRUE)
  labels <- rownames(x$metadata[[x$key]]$biclusters)
  table <- data.frame(
    bicluster = factor(labels[c(genes[, 2], samples[, 2])], labels),
    type = rep(c("gene", "sample"), c(nrow(genes), nrow(samples))),
    name = c(x$gene_names[genes[, 1]], x$sample_names[samples[, 1]])
  )
  of_genes <- function(values) if (!is.null(values)) c(values[genes], rep(NA, nrow(samples)))
  direction <- of_genes(stored(x, "genes", "_direction"))
  table$direction <- if (!is.null(direction)) factor(direction, c(1, -1), c("up", "down"))
  table$score <- of_genes(stored(x, "genes", "_score"))
  `rownames<-`(table[order(table$bicluster), ], NULL)
}

#' The genes and samples of a bicluster
#'
#' @param x A result, or an annotated experiment.
#' @param label The bicluster's label, such as `"0"`. Labels start at 0, as in Python.
#' @param direction Only the `"up"` or the `"down"` genes.
#' @param n At most this many genes.
#' @param gene_symbols A column of the gene annotations to take the names from.
#' @inheritParams biclusters
#' @return Names: the genes strongest first, the samples in the data's order.
#' @examples
#' result <- nmf(example_data("all_aml")$expression, 3, seed = 0)
#' bicluster_genes(result, "0", n = 5)
#' bicluster_samples(result, "0")
#' @export
bicluster_genes <- function(x, label, direction = NULL, n = NULL, gene_symbols = NULL, key = NULL) {
  result <- biclusters(x, key)
  options <- list(label = label, direction = direction, n = n, gene_symbols = gene_symbols)
  as_given(call_python("value", "get.genes", c(about(result), options)), result$gene_names)
}

#' @rdname bicluster_genes
#' @export
bicluster_samples <- function(x, label, key = NULL) {
  result <- biclusters(x, key)
  as_given(call_python("value", "get.samples", c(about(result), list(label = label))), result$sample_names)
}

# Python knows a repeated name with a suffix.
as_given <- function(found, names) {
  position <- match(found, make.unique(names, "-"))
  replace(found, !is.na(position), names[position[!is.na(position)]])
}

#' Add what you know about the samples and genes
#'
#' Gives the result of a matrix what an experiment has in `colData` and `rowData`. [associate()], plots and reports use
#' the samples' columns. A gene column named `symbol` is used by [enrich()], `summary()`, plots and reports.
#'
#' @param x A result.
#' @param samples,genes Data frames. Rows are matched by their names if they have any, and otherwise by position.
#' @return The result with the annotations.
#' @examples
#' leukaemia <- example_data("all_aml")
#' result <- nmf(leukaemia$expression, 3, seed = 0)
#' summary(add_annotations(result, leukaemia$samples, leukaemia$genes))
#' @export
add_annotations <- function(x, samples = NULL, genes = NULL) {
  if (!inherits(x, "biclusters")) {
    stop("Expected the result of a matrix. An experiment has its annotations in colData and rowData.", call. = FALSE)
  }
  added <- list(samples = aligned(samples, x$sample_names, "samples"), genes = aligned(genes, x$gene_names, "genes"))
  taken <- intersect(unlist(lapply(added, names)), locations(x$metadata[[x$key]], x$key)$column)
  if (length(taken)) stop("The result itself has the column ", toString(taken), ". Rename yours.", call. = FALSE)
  for (part in names(added)) x[[part]][names(added[[part]])] <- added[[part]]
  x
}

aligned <- function(table, names, what) {
  if (is.null(table)) {
    return(list())
  }
  table <- as.data.frame(table)
  if (.row_names_info(table) < 0) {
    if (nrow(table) != length(names)) {
      stop("`", what, "` needs row names or ", length(names), " rows; it has ", nrow(table), ".", call. = FALSE)
    }
    return(as.list(table))
  }
  rows <- match(names, rownames(table))
  if (all(is.na(rows))) stop("The row names of `", what, "` match none of the ", what, ".", call. = FALSE)
  if (anyNA(rows)) warning("No annotations for these ", what, ": ", toString(names[is.na(rows)], 200), call. = FALSE)
  as.list(table[rows, , drop = FALSE])
}

#' Convert to the biclust package's class
#'
#' @inheritParams bicluster_genes
#' @return A `Biclust` object with genes in rows. It numbers from 1, so its bicluster 1 has the label `"0"`.
#' @examplesIf requireNamespace("biclust", quietly = TRUE)
#' expression <- example_data("all_aml")$expression
#' biclust::drawHeatmap(log(expression), as_biclust(nmf(expression, 3, seed = 0)), 1)
#' @export
as_biclust <- function(x, key = NULL) {
  if (!requireNamespace("biclust", quietly = TRUE)) stop("as_biclust() needs the package biclust.", call. = FALSE)
  result <- biclusters(x, key)
  genes <- `rownames<-`(stored(result, "genes", "_members"), result$gene_names)
  samples <- `rownames<-`(stored(result, "samples", "_members"), result$sample_names)
  record <- result$metadata[[result$key]]
  parameters <- c(list(Call = call(record$method, quote(x)), Method = record$method), record$params)
  biclust::BiclustResult(parameters, genes, t(samples), ncol(genes), list())
}
