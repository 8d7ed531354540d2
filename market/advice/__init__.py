"""Advice: how answers are drawn, what advisors know, attacks as data, what the oracle is told."""
