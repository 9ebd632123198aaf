"""Label and cue files: one module a format."""
