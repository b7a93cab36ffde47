# @package _global_
# Epochs on AND over alpha and the starting theta, from many random starts.
defaults:
  - override /init: uniform
max_epochs: 1000
hydra:
  sweeper:
    params:
      alpha: 0.001,0.003,0.01,0.03,0.1,0.3,1,3
      theta: range(-1,1.5,0.5)
      seed: range(1000)
