# The settings of Li, Chen and Van Durme (2019), with no search.
data: copa
losses: [margin, cross_entropy]
recipe:
  backbone: google-bert/bert-base-uncased
  optimizer: bert_adam
  margin: 0.37
  learning_rate: 3e-5
  batch_size: 40
  weight_decay: 0.02
  epochs: 3
  head: random
  max_length: 128
search:
  trials: 0
  folds: 10
  space:  # used only once search.trials is raised
    learning_rate: {low: 1e-5, high: 6e-5, log: true}
final:
  seeds: 10
