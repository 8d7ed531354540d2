"""A market as other libraries expect it: a Mesa model, or a Gymnasium environment."""
