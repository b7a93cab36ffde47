# @package _global_
# With flipped labels nothing converges, so it matters which weights are returned.
defaults:
  - override /dataset: clouds
dataset:
  n: 400
  test_fraction: 0.5
theta: 0
order: shuffled
max_epochs: 50
hydra:
  sweeper:
    params:
      rule: classic,pocket,averaged
      dataset.noise: range(0,0.35,0.05)
      seed: range(200)
