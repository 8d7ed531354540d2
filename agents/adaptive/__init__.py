"""The `adaptive` buyer: its sampled belief, its forecasts and the value of information."""
