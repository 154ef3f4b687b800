"""The models that the included RoBERTa submissions share, and the code that trains them."""
