"""Source files, attack recipes, and the frozen splits built from the two."""
