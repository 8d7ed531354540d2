"""The particle belief of `adaptive`: its model, and sequential Monte Carlo over it."""
