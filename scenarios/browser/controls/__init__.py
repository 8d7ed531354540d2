"""What a user can set on the page, and the scenario that those settings make."""
