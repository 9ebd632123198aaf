"""What people look at: reviews of cases, contact sheets and the annotated video."""
