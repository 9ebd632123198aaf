"""Follow an operation on video as it happens."""
