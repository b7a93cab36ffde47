# Weights of your choice.
kind: given
weights: ???  # one for each input: [0.3, -0.1]; for a layer, a row for each neuron
