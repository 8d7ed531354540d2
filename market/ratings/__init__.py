"""A rating log as data, and reading one."""
