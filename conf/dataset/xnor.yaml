# 1 when an even number of inputs is 1.
kind: xnor
inputs: 2
coding: binary  # inputs 0 and 1; or bipolar, -1 and +1
