"""The window method, for problems with too many states to list."""
