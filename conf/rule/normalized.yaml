# The learnpn rule of MATLAB: the step is divided by sqrt(1 + |x|^2), theta's by sqrt(2).
normalize: true
