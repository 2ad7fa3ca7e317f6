# A small language model on COPA, by likelihood: as it is, and trained under two losses. Nothing is tuned.
data: copa
systems:
  untrained: {epochs: 0}
  margin: {loss: margin}
  cross_entropy: {loss: cross_entropy}
recipe:
  backbone: HuggingFaceTB/SmolLM2-135M
  input_format: likelihood
  learning_rate: 5e-5
  margin: 1
  batch_size: 16
  epochs: 2
search:
  trials: 0
final:
  seeds: 3
