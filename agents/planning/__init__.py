"""What a seller selection problem and a policy are, and how to follow a policy."""
