# The full search on BERT-base, sized for GPUs: 120 search fits, and 15 to 120 finals.
data: copa
losses: [margin, cross_entropy, pointwise]
recipe:
  backbone: google-bert/bert-base-uncased
  learning_rate: 9e-5
search:
  trials: 8
  folds: 5
  space:
    learning_rate: {low: 4e-5, high: 2e-4, log: true}
    margin: {low: 0.1, high: 1.5, log: true}
final:
  looks: [5, 10, 20, 40]
