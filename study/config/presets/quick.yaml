# A small search on real COPA, for a laptop.
data: copa
losses: [margin, cross_entropy]
recipe:
  backbone: sentence-transformers/all-MiniLM-L6-v2
  learning_rate: 1e-4
  batch_size: 16
search:
  trials: 4
  folds: 2
  space:
    learning_rate: {low: 2e-5, high: 4e-4, log: true}
    margin: {low: 0.05, high: 5, log: true}
final:
  seeds: 3
