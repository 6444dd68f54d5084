quoted: {cmv: 1500, aita: 500, college: 1500, 4forums: 1000} # links of each forum
claims: 150 # for the synthetic examples
public_train: # the smallest set is read twice
  [stance/4forums-train.jsonl.gz, stance/politics-train.jsonl.gz, stance/masks-train.jsonl.gz, stance/masks-train.jsonl.gz]
dev: # beside the held-out labels
  [unquoted/dev.jsonl.gz, cmv-links/dev.jsonl.gz, stance/4forums-dev.jsonl.gz, stance/politics-dev.jsonl.gz, stance/masks-dev.jsonl.gz]
# Added to the fitted bias. Neutral is seldom the likeliest stance, so on dev it was chosen too rarely.
towards_neutral: 0.25
train: # the settings of `argray train pairs`
  encoder: cross-encoder/nli-deberta-v3-xsmall
  frozen_layers: 6
  learning_rate: 0.00012
  epochs: 1
  workers: 2
