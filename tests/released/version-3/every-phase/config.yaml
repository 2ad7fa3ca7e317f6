format_version: 3
data: train.csv
systems: {}
test: null
tests: {}
keep_text: true
tolerance: 2.0
search:
  trials: 2
  folds: 2
  metric: pair_accuracy
  seed: 0
  minutes: null
  space:
    learning_rate:
      low: 1.0e-05
      high: 0.0001
      log: true
    margin:
      low: 0.05
      high: 5.0
      log: true
final:
  seeds: 3
  looks:
  - 2
  - 3
  refit: true
columns:
  premise:
  - story
  choices: []
  label: null
  hypothesis: null
  grade: null
  rank: null
  asks_for: null
  id: null
  group: null
  tags: []
  labels: null
  choice_labels: []
  best_to_worst: []
  unlabelled: []
  sheet: null
  votes: []
  right: []
  wrong: []
  names: []
  label_file: null
  encoding: null
  skip_bad_rows: false
subsample:
  train: null
  test: null
overlap: drop
losses:
- margin
- cross_entropy
loss_sources: {}
untrained: false
recipe:
  backbone: /models/tiny
  margin: 1.0
  optimizer: adamw
  learning_rate: 3.0e-05
  batch_size: 16
  epochs: 2
  weight_decay: 0.02
  warmup: 0.1
  max_grad_norm: 1.0
  max_length: 512
  precision: fp32
  max_hypotheses: 32
  input_format: pair
  head: fitted
  train_share: 1.0
  lora_rank: 0
  extra_data: none
  intermediate: other.csv
  intermediate_size: 2000
  intermediate_epochs: 1
revisions: []
