"""Buyer strategies. `agents.registry` gives them their names."""
