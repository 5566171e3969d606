"""Where the named datasets come from: a download, or a generator."""
