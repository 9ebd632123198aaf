"""Write a timm encoder's seeded, untrained weights, for `surgicue train --weights`.

Training never starts from random weights unless it is handed some. The demo's encoder has to be tiny, and
simulated pictures are simple enough to learn from nothing.

    python scripts/seeded_weights.py ENCODER FILE.safetensors
"""

import sys

import timm
import torch
from safetensors.torch import save_file

if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    encoder, path = sys.argv[1:]
    torch.manual_seed(0)
    save_file(timm.create_model(encoder).state_dict(), path)
