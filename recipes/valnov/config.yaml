picker:
  penalty: 4000 # of a ridge regression
  states: [0.4, 1, 0.6, 0.5] # the spread of layers 12, 10 and 8, and of the other sentences' layer 10
  cues: 10
  kept: 0.25 # the share of messages that get a row. Fewer would be right more often.
classifier:
  states: [0.1, 0.1, 0.1]
  heads: # c is the inverse strength of the L2 penalty
    validity: {c: 0.012, weights: {written: 1, forums: 1, public: 0.1}}
    novelty: {c: 0.08, weights: {written: 1, forums: 0.05, public: 0}}
