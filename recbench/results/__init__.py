"""A finished run as a manifest and tables: making, storing, reading and comparing them."""
