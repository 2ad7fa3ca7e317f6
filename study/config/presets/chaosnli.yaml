# Are margin-trained scores closer to people's? Each problem has 100 votes.
data: chaosnli
losses: [margin, cross_entropy, pointwise]
recipe:
  backbone: FacebookAI/roberta-base
  learning_rate: 2e-5
  margin: 1
  batch_size: 16
search:
  trials: 6
  folds: 3
  space:
    learning_rate: {low: 5e-6, high: 6e-5, log: true}
    margin: {low: 0.05, high: 5, log: true}
final:
  seeds: 5
