"""How each part is fitted."""
