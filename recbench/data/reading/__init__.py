"""From a file to columns of ids, values and times, as the file has them."""
