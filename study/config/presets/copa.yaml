# The full search on BERT-base, sized for GPUs: 750 search fits, and 15 to 120 finals.
data: copa
losses: [margin, cross_entropy, pointwise]
recipe:
  backbone: google-bert/bert-base-uncased
search:
  trials: 25
  folds: 10
  space:
    learning_rate: {low: 1e-5, high: 1e-4, log: true}
    margin: {low: 0.05, high: 5, log: true}
final:
  looks: [5, 10, 20, 40]
