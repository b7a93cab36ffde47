# Return the mean of the weights after each sample.
keep: mean
