# Gaussian weights around 0.
kind: normal
std: 0.5
seed: ${seed}
