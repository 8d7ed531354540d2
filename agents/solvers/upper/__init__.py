"""The upper bound on a problem's value: look-ahead, and the values of relaxed problems."""
