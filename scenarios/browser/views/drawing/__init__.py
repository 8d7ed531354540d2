"""What all views are drawn with: markup, charts, colours, shapes and words."""
