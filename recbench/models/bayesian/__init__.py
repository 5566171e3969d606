"""Factor models that are averaged over their posterior, by Gibbs sampling."""
