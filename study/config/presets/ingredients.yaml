# One recipe on RoBERTa-base, cross-validated on COPA's dev split. Change one ingredient at a time to see what it gives.
data: copa
losses: [cross_entropy]
recipe:
  backbone: FacebookAI/roberta-base
  learning_rate: 2e-5
  margin: 1
  batch_size: 16
search:
  trials: 1
  folds: 2
final:
  seeds: 0
