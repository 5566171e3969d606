"""The shipped configs, installed as `recbench.configs` for `recbench init` to copy."""
