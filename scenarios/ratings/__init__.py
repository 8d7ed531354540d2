"""Replaying a rating log, and fitting a scenario to one."""
