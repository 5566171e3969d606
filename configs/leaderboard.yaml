# Each fold tunes on its own training ratings, refits, and scores its test ratings once.
title: Tuned models on MovieLens 1M
dataset: ml-1m
split: {kind: kfold, folds: 5}
seed: 0
models:
  Popularity: popularity
  Baseline:
    model: baseline
    tune: {user_damping: [3, 7, 15], item_damping: [1, 3, 10]}
  User k-NN:
    model: user-knn
    fallback: baseline
    tune: {k: [10, 20, 40, 80, 160]}
  Item k-NN:
    model: item-knn
    fallback: baseline
    tune: {k: [10, 20, 40, 80, 160]}
  Funk SVD:
    model: funk-svd
    factors: 40
    tune: {regularization: [0.02, 0.05, 0.1]}
  Biased MF:
    model: biased-mf
    tune: {regularization: [0.03, 0.04, 0.05, 0.07]}
  ALS:
    model: als
    penalty: per-root
    bias_regularization: 1
    tune: {regularization: [1, 1.3, 1.7]}
  Bayesian MF: {model: bayesian-mf, factors: 46}
  Bayesian SVD++: {model: bayesian-svdpp, times: false}
  # It is told when each test rating was given, which nobody knows of a future one.
  Bayesian SVD++ with times: bayesian-svdpp
  SVD++:
    model: svdpp
    tune: {regularization: [0.02, 0.03, 0.045]}
  NMF:
    model: nmf
    tune: {regularization: [0.04, 0.06, 0.09]}
  Slope One: slope-one
  Co-clustering:
    model: co-clustering
    tune: {user_clusters: [3, 6, 12, 24], item_clusters: [3, 6, 12, 24]}
  Baseline k-NN:
    model: item-knn
    similarity: pearson-baseline
    shrinkage: 100
    aggregation: baseline
    tune: {k: [10, 20, 40, 80, 160]}
  Ensemble: {model: ensemble, members: [biased-mf, item-knn]}
tuning: {metric: rmse, validation: 0.1}
metrics: [rmse, mae, catalog_ndcg, catalog_precision, catalog_share]
top_n: 10
