"""Dataset files, their cases and their checks."""
