"""What buyers plan with in a market: planners, sequential search and rules for exploration."""
