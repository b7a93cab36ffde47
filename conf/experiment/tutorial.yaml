# @package _global_
# AND, OR and XOR step by step, with a threshold that stays at 0.5.
alpha: 0.01
theta: 0.5
learn_theta: false
trace: true
hydra:
  sweeper:
    params:
      dataset: and,or,xor
