# Standard Gaussian points with coin-flip labels.
kind: random_labels
n: 6
dim: 2
