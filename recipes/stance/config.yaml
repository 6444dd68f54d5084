one_thread_in: {college: 2, 4forums: 4} # of the large forums, for the weak labels
claims: 240 # for the synthetic examples
unlabelled: 20000 # pairs for the teacher to label
public_train: [stance/4forums-train.jsonl.gz, stance/masks-train.jsonl.gz]
dev: [unquoted/dev.jsonl.gz, stance/4forums-dev.jsonl.gz, stance/masks-dev.jsonl.gz]
# This replaces the fitted bias. Most of the dev rows are from debates, and most forums disagree less.
bias: [-0.2, -0.45, 0.0]
# The rest are settings of `argray train stance`.
on_weak: {start: nothing, epochs: 2, learning_rate: 0.003, balance: 1, batch_size: 128, dropout: 0.2}
on_labels: {preset: small, epochs: 3, learning_rate: 0.002}
teacher: {encoder: cross-encoder/nli-MiniLM2-L6-H768, balance: 1, epochs: 1, learning_rate: 0.00007}
on_turns: {preset: small, epochs: 1, learning_rate: 0.0007}
