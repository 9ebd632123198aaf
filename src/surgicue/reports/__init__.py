"""What people look at: the annotated video."""
