# @package _global_
# The init strategies on AND. With theta=null the threshold is drawn like one more weight.
max_epochs: 1000
hydra:
  sweeper:
    params:
      init: zeros,uniform,rands,normal
      theta: 0.5,null
      init.seed: range(2000)
