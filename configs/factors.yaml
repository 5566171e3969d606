# Figure 8 of Moya (2013).
# Every setting is pinned, so that a changed default cannot change the reproduction.
title: MAE against the number of factors
dataset: ml-1m
split: {kind: block, users: 0.2, items: 0.2, repeats: 1}
seed: 0
models:
  SVD: &svd
    model: funk-svd
    normalize: none
    factors: {from: 1, to: 10, step: 1}
    regularization: 0.2
    learning_rate: 0.005
    annealing: 1000
    init: 0.01
    min_epochs: 100
    epochs: 5000
    residual_cache: true
    stop_singular: 0
    stop_change: 0
    fallback: none
    support_damping: 0
  SVD SF: {<<: *svd, normalize: item-user}
metrics: [user_mae]
figures:
  factors: {x: factors, y: user_mae}
