c: 0.3 # the inverse strength of the L2 penalty
