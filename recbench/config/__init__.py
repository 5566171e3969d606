"""From YAML and overrides to a validated config."""
