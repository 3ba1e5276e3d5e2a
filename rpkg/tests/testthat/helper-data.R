# Counts with three blocks of 50 genes, over 15, 20 and 25 samples.
planted <- function() {
  set.seed(1)
  blocks <- outer(rep(1:3, each = 50), rep(1:3, c(15, 20, 25)), "==")
  matrix(rpois(9000, 0.3 + 8 * blocks), 150, dimnames = list(paste0("g", 1:150), paste0("s", 1:60)))
}

planted_groups <- factor(rep(c("a", "b", "c"), c(15, 20, 25)))
planted_sets <- split(paste0("g", 1:150), rep(c("a", "b", "c"), each = 50))

quietly <- suppressMessages

members <- function(x, ...) as.data.frame(biclusters(x, ...))[c("bicluster", "type", "name")]

holds_pointer <- function(x) {
  found <- FALSE
  serialize(x, NULL, refhook = function(reference) {
    found <<- found || typeof(reference) == "externalptr"
    NULL
  })
  found
}

local_plot <- function(envir = parent.frame()) {
  grDevices::pdf(NULL)
  grDevices::dev.control("enable")
  do.call(on.exit, list(quote(grDevices::dev.off()), add = TRUE), envir = envir)
}
