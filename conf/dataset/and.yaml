# 1 when every input is 1.
kind: and
inputs: 2
coding: binary  # inputs 0 and 1; or bipolar, -1 and +1
