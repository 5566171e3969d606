"""From a config to a results folder: planning, fitting, caching and tabulating."""
