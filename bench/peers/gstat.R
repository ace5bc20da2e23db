# Local kriging with an exponential variogram, on every core.
#
# Arguments: the files of x, y and the points; that of the answer; the number of neighbours;
# and the sill, the range, the nugget and the mean. The answer is the seconds that kriging
# took, and then the means. It works out the variances too.
library(gstat)
args <- commandArgs(trailingOnly = TRUE)
numbers <- function(path) readBin(path, "double", file.size(path) / 8, endian = "little")
sites <- function(path) setNames(as.data.frame(matrix(numbers(path), ncol = 2, byrow = TRUE)), c("u", "v"))
rows <- cbind(sites(args[1]), y = numbers(args[2]))
points <- sites(args[3])
given <- as.numeric(args[5:9])
model <- vgm(given[2], "Exp", given[3], Err = given[4])

cores <- parallel::detectCores()
shares <- parallel::splitIndices(nrow(points), cores)
krige_share <- function(share) {
  krige(y ~ 1, ~ u + v, rows, points[share, ], model, beta = given[5], nmax = given[1], debug.level = 0)$var1.pred
}
seconds <- system.time(means <- parallel::mclapply(shares, krige_share, mc.cores = cores))[["elapsed"]]
writeBin(c(seconds, unlist(means)), args[4], endian = "little")
