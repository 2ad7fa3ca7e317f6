# A trial run of the recipe of quick, on the model-written items that ship with the package. It needs no data set.
data: sample
losses: [margin, cross_entropy]
recipe:
  backbone: cross-encoder/nli-deberta-v3-xsmall
  learning_rate: 1e-4
search:
  trials: 2
  folds: 2
  space:
    learning_rate: {low: 5e-5, high: 2e-4, log: true}
    margin: {low: 0.1, high: 1.5, log: true}
final:
  seeds: 3
