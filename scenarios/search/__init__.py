"""A noisy search over any dotted keys of a scenario, for any objective."""
