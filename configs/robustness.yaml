# Not in the thesis: its methods on ten splits of two datasets, beside today's best.
# Each k is chosen on validation ratings. `recbench claims` judges the claims on quality by this.
title: The thesis's methods on ten splits
datasets:
  ML-1M: ml-1m
  ML-100K: ml-100k
split: {kind: block, users: 0.2, items: 0.2, repeats: 10}
seed: 0
models:
  COS: &knn
    model: user-knn
    similarity: cosine
    tune: {k: [50, 100, 200, 300, 450, 600, 800, 1000, 1250, 1500]}
    neighborhood: fixed
    aggregation: deviation
    min_overlap: 1
    shrinkage: 0
    binarize: null
    relevant: 4
    fallback: none
    support_damping: 0
  CORR: {<<: *knn, similarity: pearson}
  MSD: {<<: *knn, similarity: msd}
  JMSD: {<<: *knn, similarity: jmsd}
  SING: {<<: *knn, similarity: singularities}
  SVD: &svd
    model: funk-svd
    normalize: none
    factors: 10
    regularization: 0.2
    learning_rate: 0.005
    annealing: 1000
    init: 0.01
    min_epochs: 100
    epochs: 5000
    residual_cache: true
    stop_singular: 0.001
    stop_change: 0.0001
    fallback: none
    support_damping: 0
  SVD SF: {<<: *svd, normalize: item-user}
  SVD, by factors: &factors {<<: *svd, factors: {from: 1, to: 6}, stop_singular: 0, stop_change: 0}
  SVD SF, by factors: {<<: *factors, normalize: item-user}
  Item k-NN: {model: item-knn, tune: {k: [10, 20, 30, 50, 80]}}
  Bayesian SVD++: {model: bayesian-svdpp, times: false}
metrics: [user_mae, rated_precision, rated_recall, coverage]
threshold: 5
top_n: 5
spread: deviation
figures:
  factors: {x: factors, y: user_mae, models: ['SVD, by factors', 'SVD SF, by factors']}
