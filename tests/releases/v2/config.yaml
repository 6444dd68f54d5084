precision: fp32
export: csv
keep: subreddit
seed: 3
