"""The parts that recipes are built from. A temporal part maps (chunk, state) to (outputs, state)."""
