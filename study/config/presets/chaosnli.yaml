# Are margin-trained scores closer to people's? Each problem has 100 votes.
data: chaosnli
losses: [margin, cross_entropy, pointwise]
metric: js_distance
recipe:
  backbone: cross-encoder/nli-deberta-v3-base  # trained on NLI, it learns this task from a thousand problems
  learning_rate: 4e-5
  epochs: 4  # after two, the losses rank only 73 to 83% of their training pairs right
search:
  metric: js_distance  # so that ξ is tuned for the measure that the losses are judged by
  trials: 5
  folds: 1
  space:
    learning_rate: {low: 1.5e-5, high: 8e-5, log: true}
    margin: {low: 0.1, high: 1.5, log: true}
final:
  looks: [5, 10, 20]
