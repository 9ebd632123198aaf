"""Brings the pinned browser libraries, with their licences, into the package when it is built."""

import hashlib
import re
import shutil
import subprocess
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_HERE = Path(__file__).parent
_VENDOR = _HERE.parent / "src/surgicue/live/web/vendor"
_STAMP = _VENDOR / "built-from.txt"
_FILES = {
    "three/build/three.core.js": "three/three.core.js",
    "three/build/three.module.js": "three/three.module.js",
    "three/examples/jsm/loaders/GLTFLoader.js": "three/loaders/GLTFLoader.js",
    "three/examples/jsm/utils/BufferGeometryUtils.js": "three/utils/BufferGeometryUtils.js",
    "three/examples/jsm/utils/SkeletonUtils.js": "three/utils/SkeletonUtils.js",
    "three/LICENSE": "three/LICENSE",
    "onnxruntime-web/dist/ort.wasm.bundle.min.mjs": "onnxruntime/ort.wasm.bundle.min.mjs",
    "onnxruntime-web/dist/ort-wasm-simd-threaded.wasm": "onnxruntime/ort-wasm-simd-threaded.wasm",
}


class BrowserLibraries(BuildHookInterface):  # type: ignore[type-arg]
    def dependencies(self) -> list[str]:
        # The npm package of ONNX Runtime has no licence files, and its Python package does.
        return [] if _is_current() else ["onnxruntime"]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if _is_current():
            return
        if not (npm := shutil.which("npm")):
            raise SystemExit("Building Surgicue needs npm, from Node.js 26; install that, or use a wheel.")
        options = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--include=dev"]
        subprocess.run([npm, "ci", *options], cwd=_HERE, check=True)
        shutil.rmtree(_VENDOR, ignore_errors=True)
        for source, name in _FILES.items():
            content = (_HERE / "node_modules" / source).read_bytes()
            (_VENDOR / name).parent.mkdir(parents=True, exist_ok=True)
            # An import map would need an inline script, which the pages' policy forbids.
            (_VENDOR / name).write_bytes(
                re.sub(rb"(?m)^} from 'three';", b"} from '../three.module.js';", content)
            )
        for name in ("LICENSE", "ThirdPartyNotices.txt"):
            notice = distribution("onnxruntime").locate_file(f"onnxruntime/{name}")
            (_VENDOR / "onnxruntime" / name).write_bytes(Path(str(notice)).read_bytes())
        _STAMP.write_text(_recipe(), encoding="utf-8")


def _recipe() -> str:
    return hashlib.sha256(
        (_HERE / "package-lock.json").read_bytes() + Path(__file__).read_bytes()
    ).hexdigest()


def _is_current() -> bool:
    return _STAMP.exists() and _STAMP.read_text(encoding="utf-8") == _recipe()
