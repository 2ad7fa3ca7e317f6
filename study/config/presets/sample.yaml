# A trial run on the model-written items that ship with the package. It needs no data set.
# They are too few to train a new head, so the backbone is a MiniLM that already has one, for ranking passages.
data: sample
losses: [margin, cross_entropy]
recipe:
  backbone: cross-encoder/ms-marco-MiniLM-L6-v2
  optimizer: bert_adam
  learning_rate: 2e-5
  margin: 1
  batch_size: 16
  epochs: 8
search:
  trials: 2
  folds: 2
  space:
    learning_rate: {low: 6e-6, high: 2.5e-5, log: true}
    margin: {low: 0.5, high: 4, log: true}
final:
  seeds: 3
