# @package _global_
# Every truth table of four inputs: 1,882 of the 65,536 can be learned.
defaults:
  - override /dataset: boolean
dataset:
  inputs: 4
alpha: 1
theta: 0
hydra:
  sweeper:
    params:
      dataset.function: range(65536)
