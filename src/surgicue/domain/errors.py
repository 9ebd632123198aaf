"""The error that a user can put right."""


class SurgicueError(ValueError):
    """A mistake in the input. Its message names the file, the cause and the fix."""
