"""An int8 encoder, and what it costs."""
