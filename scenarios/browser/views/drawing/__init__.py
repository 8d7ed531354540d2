"""What all views are drawn with: markup, charts, colours and shapes."""
