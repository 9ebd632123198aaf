"""A rendered phantom operation, for the demo and the tests."""
