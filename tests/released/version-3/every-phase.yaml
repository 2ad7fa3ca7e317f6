data: train.csv
columns: {premise: story}
recipe: {epochs: 2, precision: fp32, intermediate: other.csv}
search: {trials: 2, folds: 2}
final: {looks: [2, 3], refit: true}
