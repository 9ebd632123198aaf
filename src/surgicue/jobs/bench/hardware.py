"""What the figures were measured on."""

import os
import platform
from importlib.metadata import version
from pathlib import Path

import cv2

from surgicue.metrics.figures import Json


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def describe_hardware() -> Json:
    return {
        "processor": _processor(),
        "cores": usable_cores(),
        "system": f"{platform.system()} {platform.machine()}",
        "load_at_start": os.getloadavg()[0] if hasattr(os, "getloadavg") else None,
        "versions": {
            "Python": platform.python_version(),
            "ONNX Runtime": version("onnxruntime"),
            "PyAV": version("av"),
            "OpenCV": cv2.__version__,
        },
    }


def _processor() -> str:
    listing = Path("/proc/cpuinfo")
    for line in listing.read_text(encoding="utf-8").splitlines() if listing.exists() else ():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()
