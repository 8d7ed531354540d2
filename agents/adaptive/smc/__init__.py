"""The `adaptive` buyer's belief, by sequential Monte Carlo. `sampler.Sampler` puts it together."""
