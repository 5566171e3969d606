# Every method of the thesis and of the two lectures, with default settings unless given here.
title: All the models on MovieLens 1M
dataset: ml-1m
split: {kind: random, test: 0.1}
seed: 0
models:
  Global mean: {model: baseline, effects: none}
  Baseline: baseline
  Popularity: popularity
  User k-NN: {model: user-knn, fallback: baseline}
  User votes: {model: user-knn, aggregation: votes, neighborhood: fixed, similarity: jaccard}
  Item k-NN: {model: item-knn, fallback: baseline}
  Factor k-NN: {model: factor-knn, fallback: baseline}
  Clusters: {model: clusters, fallback: baseline}
  Regression on genres: {model: regression, known: items}
  Regression on demographics: {model: regression, known: users}
  SVD of zeros (LSI): {model: truncated-svd, fill: zero}
  SVD of item means: {model: truncated-svd, fill: item-mean}
  UV decomposition: uv-decomposition
  Gradient MF: gradient-mf
  Funk SVD: funk-svd
  Biased MF: biased-mf
  ALS: als
  Bayesian MF: bayesian-mf
  Ensemble: ensemble
metrics: [rmse, mae, catalog_ndcg]
top_n: 10
