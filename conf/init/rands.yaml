# The rands initialiser of MATLAB.
kind: uniform
low: -1.0
high: 1.0
seed: ${seed}
