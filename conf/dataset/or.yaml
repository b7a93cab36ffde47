# 1 when any input is 1.
kind: or
inputs: 2
coding: binary  # inputs 0 and 1; or bipolar, -1 and +1
