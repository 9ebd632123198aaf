"""Plain data that every other layer makes or takes."""
