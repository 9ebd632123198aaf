"""From the files that a case names to boxes and masks on its frames."""
