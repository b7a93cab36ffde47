# The opposite of its one input.
kind: not
coding: binary  # inputs 0 and 1; or bipolar, -1 and +1
