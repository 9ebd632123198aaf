"""From a network's raw outputs to boxes and masks, and from those to the temporal model's features."""
