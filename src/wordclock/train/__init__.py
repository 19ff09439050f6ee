"""Training from recipes. The only package that imports PyTorch."""
