# What the margin ξ does at the paper's other settings, cross-validated on COPA's dev split. Nothing is tuned or tested.
data: copa
losses: [margin]
systems:
  xi-0.05: {margin: 0.05}
  xi-0.15: {margin: 0.15}
  xi-0.37: {margin: 0.37}
  xi-1: {margin: 1}
  xi-5: {margin: 5}
  cross_entropy: {loss: cross_entropy}
recipe:
  backbone: google-bert/bert-base-uncased
  optimizer: bert_adam
  learning_rate: 3e-5
  batch_size: 40
  weight_decay: 0.02
  epochs: 3
  head: random
  max_length: 128
search:
  trials: 1
  folds: 3
final:
  seeds: 0
