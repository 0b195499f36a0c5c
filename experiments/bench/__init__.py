"""Speed and memory beside PyTorch Geometric. Each measurement runs in a process of its own."""
