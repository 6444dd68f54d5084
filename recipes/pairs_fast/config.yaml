teacher: false # whether to add the labels that `builtin` gave, which gained nothing
rows_for_scaling: 700 # of each forum's unquoted labels
sentences_of_whole_threads: {4forums: 60000, aita: 20000}
dev: [unquoted/dev.jsonl.gz]
train: # the settings of `argray train pairs`
  cross_encoder: false
  workers: 1
