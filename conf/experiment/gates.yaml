# @package _global_
# All 16 two-input gates: 14 can be learned, but only 7 with theta fixed at 0.5.
defaults:
  - override /dataset: boolean
max_epochs: 1000
hydra:
  sweeper:
    params:
      learn_theta: true,false
      dataset.function: range(16)
