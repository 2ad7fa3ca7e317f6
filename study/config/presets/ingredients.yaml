# What each ingredient gives on RoBERTa-base, cross-validated on COPA's dev split. Nothing is tuned or tested.
data: copa
losses: [cross_entropy]
untrained: false
systems:
  pair: {input_format: pair}
  joined: {input_format: joined}
  cloze: {input_format: cloze}
  margin: {input_format: cloze, loss: margin}
  mirrored: {input_format: cloze, extra_data: balanced-copa}
  e-care: {input_format: cloze, intermediate: e-care}
recipe:
  backbone: FacebookAI/roberta-base
  learning_rate: 2e-5
  margin: 1
  batch_size: 16
  head: random
  max_length: 128
search:
  trials: 1
  folds: 2
final:
  seeds: 0
