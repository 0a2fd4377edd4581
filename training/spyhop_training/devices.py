"""Where networks learn."""

import torch


def best_device() -> torch.device:
    """A GPU if there is one, held to the kernels that give the same result for the same seed."""
    torch.backends.cudnn.deterministic = True
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")
