# Are margin-trained scores closer to people's? Each problem has 100 votes.
data: chaosnli
losses: [margin, cross_entropy, pointwise]
recipe:
  backbone: cross-encoder/nli-deberta-v3-base  # trained on NLI, it learns this task from a thousand problems
  optimizer: bert_adam
  learning_rate: 8e-6
  margin: 1
  batch_size: 8
  epochs: 1
search:
  metric: js_distance  # so that ξ is tuned for the measure that the losses are judged by
  trials: 5
  folds: 1
  space:
    learning_rate: {low: 4e-6, high: 2.5e-5, log: true}
    margin: {low: 0.3, high: 8, log: true}
final:
  seeds: 5
