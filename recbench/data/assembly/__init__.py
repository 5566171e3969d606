"""From columns as they were given to checked, sorted interactions with titles and features."""
