"""Finding a policy: the anytime solver, the cache of solved policies, and an exact check."""
