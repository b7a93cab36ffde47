# A table in a file: text, a workbook, Parquet, ARFF, LIBSVM, .mat, .npy or .npz. Columns go by name, or by number from 1.
kind: csv
path: ???               # glob(data/*.csv) sweeps files
test_path: null         # a second file, laid out as the first, for test_accuracy
labels_path: null       # the labels, if they are in a file of their own
test_labels_path: null  # and those of test_path
target: null            # null is the column named label, class, target or y; else the last
features: null          # a list; null is every other column, but for ids
classes: null           # a list of the labels to keep; null is all
positive: null          # the label of class 1; null takes the later of two, or a neuron for each of many
missing: error          # or drop: leave out rows with a blank or NA cell
# These settle what a file leaves open.
header: null            # true or false
decimal: null           # point or comma
encoding: null          # such as cp1251; null is UTF-8, UTF-16 or Windows-1252
separator: null         # comma, semicolon, tab, space, bar or any one character
sheet: null             # of a workbook, by name or number; or the array of samples in an .npz or .mat file
