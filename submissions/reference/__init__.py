"""The models that the included submissions share, and the code that trains them."""

import atexit
import gc

# Importing torch and transformers makes a million lasting objects, and collecting among them again and again
# is a quarter of a container's start.
gc.set_threshold(200_000)
# Nor need they be collected on the way out, which takes half a second.
atexit.register(gc.freeze)
