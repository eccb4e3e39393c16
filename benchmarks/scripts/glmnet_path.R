# Times glmnet's lasso path at its default tolerance. Arguments: the folder of inputs, repeats.
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
read <- function(name, what) {
  readBin(name, what, file.size(name) / if (what == "double") 8 else 4)
}
shape <- read("shape", "integer")
y <- read("y", "integer")
X <- if (file.exists("starts")) {
  new("dgCMatrix", x = read("values", "double"), i = read("rows", "integer"),
      p = read("starts", "integer"), Dim = shape)
} else {
  matrix(read("values", "double"), shape[1])
}
family <- if (max(y) == 1) "binomial" else "multinomial"
lambdas <- read("lambdas", "double")
seconds <- Inf
for (run in seq_len(as.integer(arguments[2]))) {
  start <- Sys.time()
  fit <- glmnet(X, factor(y), family, lambda = lambdas, standardize = FALSE)
  seconds <- min(seconds, as.numeric(Sys.time() - start, units = "secs"))
  if (seconds > 10) break
}
writeBin(seconds, "seconds")
slopes <- if (is.list(fit$beta)) fit$beta else list(fit$beta)
intercepts <- matrix(fit$a0, nrow = length(slopes))
answer <- file("answer", "wb")
for (point in seq_along(fit$lambda)) {
  for (class in seq_along(slopes)) {
    writeBin(as.double(c(slopes[[class]][, point], intercepts[class, point])), answer)
  }
}
close(answer)
