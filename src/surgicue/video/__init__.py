"""Sources of frames, placed by timestamp."""
