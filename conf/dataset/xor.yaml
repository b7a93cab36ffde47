# 1 when an odd number of inputs is 1.
kind: xor
inputs: 2
coding: binary  # inputs 0 and 1; or bipolar, -1 and +1
