# @package _global_
# The share of random labellings of P points that N weights learn, against Cover's formula. N is dim + 1.
defaults:
  - override /dataset: random_labels
alpha: 1
theta: 0
max_epochs: 30000  # near P = 2N margins are tiny, and fewer epochs would fall short of the curve
hydra:
  sweeper:
    params:
      dataset.dim: 4,9
      dataset.n: range(2,32,2)
      seed: range(300)
