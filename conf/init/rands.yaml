# The rands initialiser of MATLAB.
kind: uniform
low: -1.0
high: 1.0
digits: 6  # kept below the leading digit of high - low, so that the run is exact; null keeps all
seed: ${seed}
