"""Follow an operation on video as it happens.

model = surgicue.load("model.surgicue")
for cue in model.run("case.mp4"):
    print(cue.time_s, cue.phase)
"""

import os
from typing import TYPE_CHECKING

from surgicue.domain.cue import Cue, NextInstrument
from surgicue.domain.errors import SurgicueError
from surgicue.domain.scene import Detection, Scene, Shape

if TYPE_CHECKING:
    from surgicue.runtime.model import Model

# Both libraries report usage unless told otherwise before they are first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# By default PyTorch's threads spin a hundred times longer, and one other busy program all but stops training.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")

__all__ = ["Cue", "Detection", "NextInstrument", "Scene", "Shape", "SurgicueError", "load"]


def load(path: str | os.PathLike[str], device: str = "cpu") -> "Model":
    """Open a model file. The device is cpu, cuda or tensorrt, and one that is not there is an error."""
    # Imported here so that `surgicue --help` does not wait for ONNX Runtime.
    from surgicue.runtime.model import Model

    return Model.load(path, device)
