c: 0.01 # the inverse strength of the L2 penalty
# Each model reads this slice of the premises, as [start, stop, step].
# The large model takes half a second a row, and its few weights need few rows.
premises:
  builtin: [0, 68, 2]
  builtin-fast: [0, null, 1]
