characters: 45000000 # of each forum's quoted links
dev: [unquoted/dev.jsonl.gz, cmv-pairs/dev.jsonl.gz, cmv-links/dev.jsonl.gz]
train: # the settings of `argray train pairs`
  start: nothing
  cross_encoder: false
  workers: 1
