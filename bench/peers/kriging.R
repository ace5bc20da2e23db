# Kriging from every site, on every core, with the variograms of kriging.go.
#
# Arguments: the kind (ordinary, block or co); the files of x, y, the points and the offsets of
# a block's points; and that of the answer. For co-kriging, x has the output in a third column.
# The answer is the seconds that kriging took, then the means, and then the variances.
library(gstat)
args <- commandArgs(trailingOnly = TRUE)
kind <- args[1]
numbers <- function(path) readBin(path, "double", file.size(path) / 8, endian = "little")
frame <- function(path, names) setNames(as.data.frame(matrix(numbers(path), ncol = length(names), byrow = TRUE)), names)
rows <- cbind(frame(args[2], c("u", "v", if (kind == "co") "output")), z = numbers(args[3]))
points <- frame(args[4], c("u", "v"))
block <- if (kind == "block") frame(args[5], c("x", "y")) else numeric(0)

structures <- function(long, short, ...) vgm(long, "Sph", 0.5, anis = c(60, 0.4), add.to = vgm(short, "Exp", 0.1, ...))
variable <- function(model, id, data, variogram) gstat(model, id, z ~ 1, ~ u + v, data, model = variogram, set = list(nocheck = 1))
if (kind == "co") {
  model <- variable(NULL, "a", rows[rows$output == 0, ], structures(1, 0.25, Err = 0.1))
  model <- variable(model, "b", rows[rows$output == 1, ], structures(4, 1, Err = 0.1))
  model <- gstat(model, c("a", "b"), model = structures(-2, 0.5))
} else {
  model <- variable(NULL, "a", rows, structures(1, 0.25, Err = 0.1))
}

krige_share <- function(share) predict(model, points[share, ], block = block, debug.level = 0)[, c("a.pred", "a.var")]
fastest <- Inf
for (cores in unique(c(1, parallel::detectCores()))) {
  shares <- parallel::splitIndices(nrow(points), cores)
  seconds <- system.time(answers <- parallel::mclapply(shares, krige_share, mc.cores = cores))[["elapsed"]]
  fastest <- min(fastest, seconds)
}
answer <- do.call(rbind, answers)
writeBin(c(fastest, answer$a.pred, answer$a.var), args[6], endian = "little")
