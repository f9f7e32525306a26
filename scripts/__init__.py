"""Scripts that train the packaged models and fit constants. They are not installed."""
