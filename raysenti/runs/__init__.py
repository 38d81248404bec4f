"""A trained model: saving it, loading it, and predicting with it."""
