# pkgbuild runs this before building. Where git makes no symbolic links, as by default on Windows, each link in
# inst/source is a file that holds the path of its target. Those are replaced by copies.

setwd("inst/source")
for (name in list.files()) {
  target <- file.path("../../..", name)
  if (!dir.exists(name) && file.size(name) == nchar(target)) {
    stopifnot(file.remove(name), file.copy(target, ".", recursive = TRUE))
  }
}
