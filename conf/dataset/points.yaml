# Samples written inline.
kind: points
x: ???          # a row for each sample: [[0, 0], [0, 1]]
y: ???          # a label for each sample; rows that are lists of 0 and 1 train a layer
positive: null  # the label of class 1; null takes the later of two, or a neuron for each of many
