# Any truth table, rows in counting order.
kind: boolean
function: 8     # bit i is row i's target: AND is 8, OR 14, XOR 6
inputs: 2
coding: binary  # inputs 0 and 1; or bipolar, -1 and +1
