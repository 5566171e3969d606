# Figure 13 of Moya (2013), and the effect of the residual cache.
# Every setting is pinned, so that a changed default cannot change the reproduction.
title: Fit time against the number of factors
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
  SVD SF: &sf {<<: *svd, normalize: item-user}
  SVD, singular stop: {<<: *svd, stop_singular: 0.001}
  SVD SF, singular stop: {<<: *sf, stop_singular: 0.001}
  SVD, change stop: {<<: *svd, stop_change: 0.0001}
  SVD SF, change stop: {<<: *sf, stop_change: 0.0001}
  Short, cached: {<<: *svd, factors: 10, epochs: 100}
  Short, uncached: {<<: *svd, factors: 10, epochs: 100, residual_cache: false}
metrics: [user_mae]
timing: true
figures:
  timing:
    x: factors
    y: fit_seconds
    models:
      - SVD
      - SVD SF
      - SVD, singular stop
      - SVD SF, singular stop
      - SVD, change stop
      - SVD SF, change stop
