# Weights drawn evenly from low to high.
kind: uniform
low: -0.5
high: 0.5
seed: ${seed}
