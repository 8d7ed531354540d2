"""Users' own classes: loading them, and sending them to workers."""
