"""The built-in models: each name, with its module and class."""

BUILT_IN = {
    "baseline": "baselines.baseline:Baseline",
    "popularity": "baselines.popularity:Popularity",
    "user-knn": "neighbors.knn:UserKNN",
    "item-knn": "neighbors.knn:ItemKNN",
    "factor-knn": "neighbors.factor_knn:FactorKNN",
    "funk-svd": "factorization.funk_svd:FunkSVD",
    "truncated-svd": "factorization.truncated_svd:TruncatedSVD",
    "biased-mf": "factorization.biased_mf:BiasedMF",
    "als": "factorization.als:ALS",
    "bayesian-mf": "factorization.bayesian_mf:BayesianMF",
    "gradient-mf": "factorization.gradient_mf:GradientMF",
    "uv-decomposition": "factorization.uv_decomposition:UVDecomposition",
    "regression": "factorization.regression:Regression",
    "clusters": "neighbors.clusters:Clusters",
    "ensemble": "ensemble:Ensemble",
}
