# A good scorer of your own data, on GPUs: a large model that was trained on NLI, and a small search.
losses: [margin, cross_entropy]
recipe:
  backbone: cross-encoder/nli-deberta-v3-large
  learning_rate: 1e-5
search:
  trials: 5
  folds: 3
  space:
    learning_rate: {low: 3e-6, high: 2e-5, log: true}
    margin: {low: 0.1, high: 1.5, log: true}
final:
  looks: [5, 10, 20]
