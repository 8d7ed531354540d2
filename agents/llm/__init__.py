"""The buyer that a language model drives: what it is told, how it acts, and its calls."""
