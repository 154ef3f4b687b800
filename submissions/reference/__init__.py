"""The models that the included submissions share, and the code that trains them."""
