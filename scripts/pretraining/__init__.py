"""The training data and the training of the packaged models."""
