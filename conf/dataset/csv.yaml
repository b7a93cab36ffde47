# A table in a text file. Columns go by name, or by number from 1.
kind: csv
path: ???
target: null    # null is the last column
features: null  # a list; null is every other column, but for a saved index
positive: null  # the label of class 1; null takes the later of two, or a neuron for each of many
missing: error  # or drop: leave out rows with a blank or NA cell
header: null    # true or false, where the file leaves it open
decimal: null   # point or comma, where the file leaves it open
