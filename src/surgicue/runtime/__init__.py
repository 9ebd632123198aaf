"""The model file and the tracker. Needs no PyTorch."""
