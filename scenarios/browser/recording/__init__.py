"""Playing a market for the page, and keeping what the views show of it."""
