# One shape for every input: assays with genes in rows, columns about genes and samples, and stored records.
# A result of class "biclusters" is such a dataset with a `key`.

is_experiment <- function(x) isS4(x) && methods::is(x, "SummarizedExperiment")

as_dataset <- function(x) {
  if (inherits(x, "biclusters")) {
    return(x)
  }
  if (is_experiment(x)) {
    assays <- as.list(SummarizedExperiment::assays(x, withDimnames = FALSE))
    names(assays) <- assay_names(x)
    return(new_dataset(
      x, assays, as.list(SummarizedExperiment::rowData(x)), as.list(SummarizedExperiment::colData(x)),
      S4Vectors::metadata(x)
    ))
  }
  x <- as_assay(x)
  new_dataset(x, list(expression = x))
}

assay_names <- function(x) {
  n_assays <- length(SummarizedExperiment::assays(x, withDimnames = FALSE))
  filled_names(SummarizedExperiment::assayNames(x), n_assays, "assay")
}

new_dataset <- function(x, assays, genes = list(), samples = list(), metadata = list()) {
  list(
    assays = assays, genes = genes, samples = samples, metadata = metadata,
    gene_names = filled_names(rownames(x), nrow(x), "gene"), sample_names = filled_names(colnames(x), ncol(x), "sample"),
    has_gene_names = !is.null(rownames(x))
  )
}

filled_names <- function(names, n, prefix) {
  names <- if (is.null(names)) character(n) else as.character(names)
  missing <- which(is.na(names) | !nzchar(names))
  replace(names, missing, paste0(prefix, missing))
}

# A numeric matrix or a dgCMatrix.
as_assay <- function(x) {
  if (is.data.frame(x)) x <- table_as_matrix(as.data.frame(x))
  if (isS4(x) && methods::is(x, "sparseMatrix")) {
    return(methods::as(methods::as(methods::as(x, "CsparseMatrix"), "generalMatrix"), "dMatrix"))
  }
  if (isS4(x) && length(dim(x)) == 2) {
    x <- if (methods::is(x, "DelayedArray")) methods::as(x, "dgCMatrix") else as.matrix(x)
    return(if (isS4(x)) x else as_assay(x))
  }
  if (!is.matrix(x) || !(is.numeric(x) || is.logical(x))) {
    stop(
      "Expected a numeric matrix, data frame, sparse matrix or SummarizedExperiment with genes in rows; got ",
      if (is.matrix(x)) paste("a", typeof(x), "matrix") else class(x)[1], ".",
      call. = FALSE
    )
  }
  x
}

table_as_matrix <- function(table) {
  is_values <- vapply(table, function(column) is.numeric(column) || is.logical(column), TRUE)
  names <- if (.row_names_info(table) > 0) rownames(table)
  first_names_genes <- is.null(names) && length(table) && !is_values[1]
  if (first_names_genes) names <- as.character(table[[1]])
  if (length(stray <- setdiff(which(!is_values), which(first_names_genes)))) {
    stop(
      "These columns are not numbers: ", toString(names(table)[stray], 200), ". Keep one column per sample, with the ",
      "genes' names as row names or as the first column.",
      call. = FALSE
    )
  }
  values <- as.matrix(table[is_values])
  dimnames(values) <- list(names, names(table)[is_values])
  values
}

# The name of the assay that the user asks for by name or position; the first by default.
assay_name <- function(data, assay) {
  names <- names(data$assays)
  found <- if (is.null(assay)) names[1] else if (is.numeric(assay)) names[assay] else assay
  if (length(found) != 1 || !found %in% names) {
    stop("There is no assay ", deparse(assay %||% 1), "; the assays are: ", toString(names), ".", call. = FALSE)
  }
  found
}

`%||%` <- function(value, default) if (is.null(value)) default else value

is_record <- function(entry) is.list(entry) && all(c("stored", "params") %in% names(entry))

is_result <- function(entry) is_record(entry) && "biclusters" %in% names(entry)

# Where the things that the record under `key` owns lie: in an AnnData (`place`, `name`) and here (`part`, `column`).
locations <- function(record, key) {
  paths <- if (is_record(record)) as.character(record$stored) else character()
  place <- sub("/.*", "", paths)
  name <- sub("^[^/]*/", "", paths)
  parts <- c(obs = "samples", obsm = "samples", var = "genes", varm = "genes", uns = "metadata", layers = "assays")
  # AnnData has the labels and the factors under one name, in two places.
  column <- ifelse(place %in% c("obsm", "varm") & name == key, paste0(name, "_factors"), name)
  data.frame(path = paths, place, name, part = unname(parts[place]), column)
}

without_record <- function(data, key) {
  owned <- locations(data$metadata[[key]], key)
  for (row in seq_len(nrow(owned))) data[[owned$part[row]]][[owned$column[row]]] <- NULL
  data
}

# Adds what Python stored under `key`, and notes the assay that it saw as X.
with_record <- function(data, key, entries, assay) {
  entries[[paste0("uns/", key)]]$assay <- assay
  data <- without_record(data, key)
  owned <- locations(entries[[paste0("uns/", key)]], key)
  for (row in seq_len(nrow(owned))) {
    part <- owned$part[row]
    column <- owned$column[row]
    if (column %in% names(data[[part]])) {
      stop("key = \"", key, "\" would overwrite your own \"", column, "\" in the ", part, ". Choose another key.",
        call. = FALSE
      )
    }
    data[[part]][[column]] <- labelled(entries[[owned$path[row]]], owned$path[row], entries, key)
  }
  data
}

labelled <- function(value, path, entries, key) {
  if (inherits(value, "AsIs")) value <- unclass(value)
  if (is.data.frame(value)) rownames(value) <- NULL
  if (is.matrix(value) && grepl("^(obs|var)m/", path) && path != paste0("varm/", key, "_slots")) {
    colnames(value) <- rownames(entries[[paste0("uns/", key)]]$biclusters)
  }
  value
}

# An AnnData with `assay` as X (none for NULL), the plain annotation columns, and the records under `keys`.
as_anndata <- function(data, assay = NULL, keys = character()) {
  is_plain <- function(column) is.atomic(column) && is.null(dim(column))
  parts <- list(
    obs_names = I(make.unique(data$sample_names, "-")), var_names = I(make.unique(data$gene_names, "-")),
    obs = Filter(is_plain, data$samples), var = Filter(is_plain, data$genes),
    obsm = list(), varm = list(), uns = list(), layers = list()
  )
  if (anyDuplicated(data$gene_names)) parts$var$original_name <- data$gene_names
  if (!is.null(assay)) parts$layers$X <- data$assays[[assay]]
  for (key in keys) {
    owned <- locations(data$metadata[[key]], key)
    for (row in seq_len(nrow(owned))) {
      parts[[owned$place[row]]][[owned$name[row]]] <- data[[owned$part[row]]][[owned$column[row]]]
    }
  }
  parts$layers <- lapply(parts$layers, function(values) assay_to_python(as_assay(values)))
  places <- c("obs", "var", "obsm", "varm", "uns", "layers")
  parts[places] <- lapply(parts[places], as_columns)
  wired("anndata", parts = to_python(parts))
}

# Carries the record under `key` from a dataset into the experiment that it came from.
annotate_experiment <- function(x, data, key) {
  owned <- locations(data$metadata[[key]], key)
  earlier <- locations(S4Vectors::metadata(x)[[key]], key)
  changed <- function(part) union(owned$column[owned$part == part], earlier$column[earlier$part == part])
  if (methods::is(x, "SingleCellExperiment") && is_result(data$metadata[[key]])) {
    if (!nrow(earlier) && key %in% SingleCellExperiment::reducedDimNames(x)) {
      stop("key = \"", key, "\" would overwrite your own reducedDim of that name. Choose another key.", call. = FALSE)
    }
    SingleCellExperiment::reducedDim(x, key, withDimnames = FALSE) <- data$samples[[paste0(key, "_factors")]]
  }
  for (column in changed("genes")) SummarizedExperiment::rowData(x)[[column]] <- data$genes[[column]]
  for (column in changed("samples")) SummarizedExperiment::colData(x)[[column]] <- data$samples[[column]]
  for (name in changed("assays")) {
    SummarizedExperiment::assayNames(x) <- assay_names(x)
    SummarizedExperiment::assay(x, name, withDimnames = FALSE) <- data$assays[[name]]
  }
  S4Vectors::metadata(x)[[key]] <- data$metadata[[key]]
  x
}

# What a function that stores something returns: the annotated experiment, or a result.
returned <- function(x, data, key) if (is_experiment(x)) annotate_experiment(x, data, key) else as_result(data, key)
