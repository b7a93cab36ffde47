# @package _global_
# The AND example of Negnevitsky's Artificial Intelligence. With arithmetic=float64, rounding ends it an epoch early.
defaults:
  - override /init: given
init:
  weights: [0.3, -0.1]
alpha: 0.1
theta: 0.2
learn_theta: false
trace: true
