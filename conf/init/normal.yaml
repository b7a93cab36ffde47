# Gaussian weights around 0.
kind: normal
std: 0.5
digits: 6  # kept below the leading digit of std, so that the run is exact; null keeps all
seed: ${seed}
