# Figures 10 to 12 of Moya (2013).
# Every setting is pinned, so that a changed default cannot change the reproduction.
title: Precision and recall against the length of the list
dataset: ml-1m
split: {kind: block, users: 0.2, items: 0.2, repeats: 1}
seed: 0
models:
  COS: &knn
    model: user-knn
    similarity: cosine
    k: 200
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
metrics: [rated_precision, rated_recall]
threshold: 5
top_n: {from: 2, to: 20, step: 1}
figures:
  precision: {x: top_n, y: rated_precision}
  recall: {x: top_n, y: rated_recall}
  precision_recall: {x: rated_recall, y: rated_precision}
