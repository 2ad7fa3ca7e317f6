# A small search on real COPA, for a laptop. The backbone was trained on NLI, so it ranks well from the start.
data: copa
losses: [margin, cross_entropy]
recipe:
  backbone: cross-encoder/nli-deberta-v3-xsmall
  learning_rate: 1e-4
search:
  trials: 4
  folds: 2
  space:
    learning_rate: {low: 5e-5, high: 2e-4, log: true}
    margin: {low: 0.1, high: 1.5, log: true}
final:
  looks: [3, 6, 12]
