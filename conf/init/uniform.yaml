# Weights drawn evenly from low to high.
kind: uniform
low: -0.5
high: 0.5
digits: 6  # kept below the leading digit of high - low, so that the run is exact; null keeps all
seed: ${seed}
