# The R half of the bridges. Matrices have genes in rows; data and options arrive as values.

answer <- function(request) {
  warned <- character()
  note <- function(condition) {
    warned <<- union(warned, conditionMessage(condition))
    invokeRestart("muffleWarning")
  }
  reply <- tryCatch(
    list(value = withCallingHandlers(do.call(request$name, request$arguments), warning = note)),
    error = function(condition) list(error = conditionMessage(condition))
  )
  c(reply, list(warnings = warned))
}

# The version is empty if the package is not installed.
attach_package <- function(package) {
  version <- character()
  if (nzchar(system.file(package = package))) {
    suppressPackageStartupMessages(library(package, character.only = TRUE))
    version <- as.character(utils::packageVersion(package))
  }
  list(version = version, r = as.character(getRversion()), home = R.home())
}

# Python names cannot hold dots, so thr_row stands for thr.row.
with_r_names <- function(options, target) {
  known <- names(formals(target))
  dotted <- chartr("_", ".", names(options))
  names(options) <- ifelse(dotted %in% known, dotted, names(options))
  unknown <- setdiff(names(options), known[-1])
  if (length(unknown)) stop("there is no option ", toString(unknown), "; the options are ", toString(known[-1]))
  options
}

run_biclust <- function(x, seed, options, method, prepare) {
  method <- getExportedValue("biclust", method)()
  options <- with_r_names(options, method@biclustFunction)
  if (!is.null(options$fit.model)) {
    effects <- Reduce(function(left, right) call("+", left, right), lapply(options$fit.model, as.name))
    options$fit.model <- stats::as.formula(call("~", effects))
  }
  if (!is.null(prepare)) x <- getExportedValue("biclust", prepare)(x)
  set.seed(seed)
  found <- do.call(function(...) biclust::biclust(x, method, ...), options)
  if (found@Number == 0) {
    return(list(genes = matrix(0, nrow(x), 0), samples = matrix(0, ncol(x), 0)))
  }
  # A single bicluster comes back transposed from some methods.
  list(
    genes = matrix(as.double(found@RowxNumber), nrow(x)),
    samples = t(matrix(as.double(found@NumberxCol), ncol = ncol(x)))
  )
}

run_isa <- function(x, seed, options) {
  options <- with_r_names(options, utils::getFromNamespace("isa.default", "isa2"))
  set.seed(seed)
  found <- do.call(function(...) isa2::isa(x, ...), options)
  list(
    genes = matrix(as.double(found$rows), nrow(x)),
    samples = matrix(as.double(found$columns), ncol(x)),
    robustness = as.double(found$seeddata$rob)
  )
}

run_nmf <- function(x, seed, options, rank, method) {
  attach_package("NMF") # several runs at once need it on the search path
  attempt <- function(x) {
    set.seed(seed)
    found <- do.call(function(...) NMF::nmf(x, rank, method, ...), options)
    model <- NMF::fit(found)
    genes <- NMF::basis(model)
    if (methods::is(model, "NMFns")) genes <- genes %*% NMF::smoothing(model)
    if (anyNA(genes) || anyNA(NMF::coef(model))) stop("the factors are not finite")
    list(genes = unname(genes), samples = unname(t(NMF::coef(model))), n_iter = as.double(NMF::niter(found)))
  }
  if (all(x > 0)) {
    return(attempt(x))
  }
  # The divergence updates divide zero by zero on blocks of exact zeros.
  tryCatch(attempt(x), error = function(condition) {
    floor <- 1e-9 * min(x[x > 0])
    c(attempt(pmax(x, floor)), list(floor = floor))
  })
}
