rows: 700 # of each forum's unquoted labels, since embedding them is the cost
dev: [unquoted/dev.jsonl.gz]
train: # the settings of `argray train pairs`
  embedder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  cross_encoder: false
  workers: 1
