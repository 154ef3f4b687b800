"""The models that the included submissions share, and the code that trains them."""

import gc

# Importing torch and transformers makes a million lasting objects, and collecting among them again and again
# is a quarter of a container's start.
gc.set_threshold(200_000)
