data: train.csv
columns: {premise: story}
tests:
  train: {}
  other: {data: other.csv}
systems:
  xi-0.5: {margin: 0.5}
  joined: {input_format: joined, loss: "mine.py:listnet", space: {listnet.temperature: {low: 0.5, high: 2}}}
recipe: {batch_size: 16, epochs: 2, precision: fp32}
search: {trials: 2, folds: 2}
final: {seeds: 2}
