#' Test which gene sets are over-represented in each bicluster
#'
#' Runs the exact one-sided hypergeometric test against the genes that took part in the fit. Up and down genes, and the
#' slots of [psmf()], are tested apart. No gene list leaves the machine.
#'
#' @inheritParams bicluster_genes
#' @param gene_sets A named list of gene ids, the path of a GMT or GAF file, `"go_bp"` for the bundled human GO
#'   biological processes, or the name of an Enrichr library.
#' @param ... Further arguments of the Python function, by name: `background`, `correction` (`"fdr_bh"` or
#'   `"bonferroni"`), `exclusive`, `min_size` and `max_size`.
#' @param name The name of the analysis. By default `enrich()` uses that of the gene sets, and `enrichment()` reads the
#'   latest.
#' @param gene_symbols The column of the gene annotations to match by. By default the row names, or a symbol column if
#'   they do not match. See [add_annotations()].
#' @return `enrich()` returns `x` with the analysis stored in it. `enrichment()` returns it as a data frame, with each
#'   bicluster's best terms first.
#' @examples
#' leukaemia <- example_data("all_aml")
#' result <- add_annotations(nmf(leukaemia$expression, 3, seed = 0), genes = leukaemia$genes)
#' result <- enrich(result, "go_bp")
#' head(enrichment(result)[c("bicluster", "description", "p_adjusted")])
#' @export
enrich <- function(x, gene_sets, ..., name = NULL, gene_symbols = NULL, key = NULL) {
  if (is.list(gene_sets)) {
    terms <- names(gene_sets)
    if (is.data.frame(gene_sets) || is.null(terms) || !all(nzchar(terms)) || anyDuplicated(terms)) {
      stop("`gene_sets` must be a list with a distinct name for each set, as from split(genes, terms).", call. = FALSE)
    }
    gene_sets <- lapply(gene_sets, function(genes) if (is.factor(genes)) as.character(genes) else genes)
  }
  analyse("tl.enrich", x, key, list(gene_sets = gene_sets, name = name, gene_symbols = gene_symbols, ...))
}

#' @rdname enrich
#' @export
enrichment <- function(x, name = NULL, key = NULL) {
  result <- biclusters(x, key)
  if (is.null(result$metadata[[result$key]][["enrichment"]])) stop("Run enrich() first.", call. = FALSE)
  call_python("value", "get.enrichment", c(about(result), list(name = name)))
}

#' Test each bicluster against the samples' annotations
#'
#' Shows which bicluster is a diagnosis, a cell type or a batch: by Fisher's exact test for each level of a factor, and
#' the Mann-Whitney test for numbers, with a false discovery rate over all tests.
#'
#' @inheritParams bicluster_genes
#' @param columns The columns of `colData`, or of [add_annotations()], to test. By default all but ids and results.
#' @return `associate()` returns `x` with the tests stored in it. `associations()` returns them as a data frame, with
#'   each bicluster's best first.
#' @examples
#' leukaemia <- example_data("all_aml")
#' result <- add_annotations(nmf(leukaemia$expression, 3, seed = 0), leukaemia$samples)
#' associations(associate(result, "label"))
#' @export
associate <- function(x, columns = NULL, key = NULL) analyse("tl.associate", x, key, list(columns = columns))

#' @rdname associate
#' @export
associations <- function(x, key = NULL) {
  result <- biclusters(x, key)
  result$metadata[[result$key]][["associations"]] %||% stop("Run associate() first.", call. = FALSE)
}

analyse <- function(name, x, key, arguments) {
  result <- biclusters(x, key)
  key <- result$key
  entries <- call_python("annotate", name, c(about(result), arguments), key)
  result$metadata[[key]] <- entries[[paste0("uns/", key)]]
  returned(x, result, key)
}

#' Write a report
#'
#' Writes one HTML file that works offline, with a heatmap, each bicluster's samples and genes, whatever [enrich()] and
#' [associate()] have stored, and a methods paragraph.
#'
#' @inheritParams bicluster_genes
#' @param file The file to write, ending in `.html`.
#' @param ... Further arguments of the Python function, by name: `title`, and `annotations`, the samples' columns to
#'   show.
#' @param overwrite Whether an existing file may be replaced.
#' @return The file's path, invisibly.
#' @examples
#' report(nmf(example_data("all_aml")$expression, 3, seed = 0), tempfile(fileext = ".html"))
#' @export
report <- function(x, file, ..., overwrite = FALSE, key = NULL) {
  if (file.exists(file) && !overwrite) stop(file, " exists. Use overwrite = TRUE to replace it.", call. = FALSE)
  call_python("value", "report.write", c(about(biclusters(x, key), TRUE), list(path = path.expand(file), ...)))
  invisible(file)
}

#' Plot biclusters
#'
#' Draws one of the Python library's plots on the current graphics device, as an image.
#'
#' @param x A result; use [biclusters()] on an experiment.
#' @param type `"heatmap"` of the reordered data, `"membership"` of the samples, `"overlap"` between biclusters, or
#'   `"enrichment"` after [enrich()].
#' @param ... Further arguments of the Python function, by name. A heatmap takes `bicluster`, to show only one, and
#'   `annotations`, the samples' columns to show as colour bars.
#' @return `x`, invisibly.
#' @examples
#' leukaemia <- example_data("all_aml")
#' result <- add_annotations(nmf(leukaemia$expression, 3, seed = 0), leukaemia$samples, leukaemia$genes)
#' plot(result, annotations = "label")
#' @export
plot.biclusters <- function(x, type = c("heatmap", "membership", "overlap", "enrichment"), ...) {
  type <- match.arg(type)
  file <- tempfile(fileext = ".png")
  on.exit(unlink(file))
  call_python("draw", paste0("pl.", type), c(about(x, type == "heatmap"), list(...)), file)
  image <- png::readPNG(file, native = TRUE)
  margins <- graphics::par(mar = rep(0, 4))
  on.exit(graphics::par(margins), add = TRUE)
  graphics::plot.new()
  graphics::plot.window(c(0, ncol(image)), c(0, nrow(image)), asp = 1, xaxs = "i", yaxs = "i")
  graphics::rasterImage(image, 0, 0, ncol(image), nrow(image))
  invisible(x)
}
