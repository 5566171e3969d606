# Each fold tunes on its own training ratings, refits, and ranks all unseen films once.
title: Lists on MovieLens 1M
dataset: ml-1m
split: {kind: kfold, folds: 5}
seed: 0
models:
  Popularity: popularity
  EASE:
    model: ease
    tune: {regularization: [200, 400, 800, 1600]}
  iALS:
    model: ials
    factors: 256
    unseen_weight: 0.1
    tune: {regularization: [0.005, 0.007, 0.01, 0.014]}
  RP3beta:
    model: rp3beta
    alpha: 1
    tune: {k: [25, 50, 100, 200], beta: [0.15, 0.3, 0.45, 0.6]}
  List k-NN:
    model: list-knn
    tune: {k: [15, 30, 60, 120], asymmetry: [0.5, 0.65, 0.8, 0.95]}
  SLIM:
    model: slim
    tune: {regularization: [0.003, 0.008, 0.02, 0.05]}
  Graph filter:
    model: graph-filter
    flatness: 2
    tune: {alpha: [0.2, 0.5, 1.2, 3]}
  BPR:
    model: bpr
    tune: {epochs: [50, 100, 200, 400]}
  Blend: {model: ensemble, members: [ease, ials]}
  # A model of ratings, with its lists damped as `recommend` serves them.
  Bayesian MF: {model: bayesian-mf, support_damping: 20}
tuning: {metric: catalog_ndcg, validation: 0.1}
metrics: [catalog_ndcg, catalog_recall, catalog_hit_rate, catalog_mrr, catalog_map, catalog_share]
top_n: 10
