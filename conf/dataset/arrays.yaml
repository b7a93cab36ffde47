# NumPy arrays, as saved by numpy.savez(path, x=x, y=y). Sweep folders keep their data in this form.
kind: arrays
path: ???
positive: null  # the label of class 1; null takes the later of two, or a neuron for each of many
