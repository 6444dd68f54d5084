precision: fp32
keep-authors: true
bots: [automoderator, DeltaBot]
export: csv
seed: 3
until: 2100-01-01
doubt: 0.25
