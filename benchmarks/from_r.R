# A fit of a 50,000-cell dgCMatrix through the R package, beside the same fit called in Python.
# Needs the R package installed. Memory is read from /proc, so it is shown on Linux only.
#
#   Rscript benchmarks/from_r.R [N_CELLS]

n_cells <- as.integer(c(commandArgs(trailingOnly = TRUE), 50000)[1])
n_genes <- 15000
n_types <- 10

# Sparse counts of cell types with 100 marker genes each.
simulate <- function() {
  set.seed(0)
  level <- rlnorm(n_genes, -4, 1.8)
  do.call(cbind, lapply(seq_len(n_types), function(type) {
    means <- replace(level, (type - 1) * 100 + 1:100, 2)
    cells <- rep(seq_len(n_cells / n_types), each = 1500)
    genes <- sample.int(n_genes, length(cells), TRUE, means)
    Matrix::sparseMatrix(genes, cells, x = 1, dims = c(n_genes, n_cells / n_types))
  }))
}

megabytes <- function(field) {
  if (!file.exists("/proc/self/status")) {
    return(NA)
  }
  as.numeric(gsub("\\D", "", grep(field, readLines("/proc/self/status"), value = TRUE))) / 1024
}

measure <- function(job) {
  gc()
  reticulate::py_run_string("import gc; gc.collect()")
  if (file.exists("/proc/self/clear_refs")) cat("5", file = "/proc/self/clear_refs")
  before <- megabytes("VmRSS")
  time <- system.time(suppressMessages(job()))
  c(seconds = time[["elapsed"]], cpu_seconds = sum(time[1:2]), extra_mb = megabytes("VmHWM") - before)
}

counts <- simulate()
invisible(suppressMessages(biclusterpy::bicluster(counts[, seq(1, n_cells, 25)], seed = 0))) # compiles

# Python gets the counts as its users have them: CSR in single precision.
file <- tempfile()
for (slot in c("x", "i", "p")) writeBin(methods::slot(counts, slot), paste0(file, slot), size = 4)
python <- reticulate::py_run_string("
import anndata, numpy, scipy.sparse
import biclusterpy as bc
bc.settings.verbosity = 0

def load(file, n_cells, n_genes):
    global counts
    parts = tuple(numpy.fromfile(file + slot, kind) for slot, kind in zip('xip', ['f4', 'i4', 'i4']))
    counts = scipy.sparse.csr_matrix(parts, (int(n_cells), int(n_genes)))

def fit():
    bc.tl.bicluster(anndata.AnnData(counts), rng=0)
")
python$load(file, n_cells, n_genes)

jobs <- list(Python = python$fit, R = function() biclusterpy::bicluster(counts, seed = 0))
best <- t(Reduce(pmin, replicate(2, sapply(jobs, measure), simplify = FALSE)))
size <- as.numeric(object.size(counts)) / 2^20
cat(sprintf("%d cells x %d genes, %.0f MB in R\n", n_cells, n_genes, size))
print(round(best, 2))
cat(sprintf(
  "Through R: %.2f times Python's time, and %.2f further copies of the data\n",
  best["R", "seconds"] / best["Python", "seconds"], (best["R", "extra_mb"] - best["Python", "extra_mb"]) / size
))
