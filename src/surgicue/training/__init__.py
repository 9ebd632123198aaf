"""Networks, losses, recipes and export. The only importer of PyTorch."""
