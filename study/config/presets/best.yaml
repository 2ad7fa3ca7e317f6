# The recipe that did best on COPA's dev split (docs/results.md), on a large backbone.
data: copa
losses: [cross_entropy]
recipe:
  backbone: FacebookAI/roberta-large
  input_format: cloze
  intermediate: e-care
  intermediate_size: 6000
  learning_rate: 1e-5
  batch_size: 16
search:
  trials: 0
final:
  seeds: 3
