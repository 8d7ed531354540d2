"""Models that are fitted to a rating log."""
