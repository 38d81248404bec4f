"""The one training loop, in plain PyTorch. It runs alone or as one rank of a process group."""
