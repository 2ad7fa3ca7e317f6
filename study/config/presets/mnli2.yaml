# The paper's MNLI2 at its settings, with no search. Its cross-entropy on pairs is ranknet.
data: mnli2
losses: [margin, ranknet]
recipe:
  backbone: google-bert/bert-base-uncased
  optimizer: bert_adam
  margin: 0.2
  learning_rate: 2e-5
  batch_size: 50
  head: random
  max_length: 128
search:
  trials: 0
  folds: 1
  space:  # used only once search.trials is raised
    learning_rate: {low: 3e-6, high: 5e-5, log: true}
final:
  seeds: 5
