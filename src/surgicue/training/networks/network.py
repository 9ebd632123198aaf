"""A recipe's whole network: perception and a temporal core."""

from pathlib import Path
from typing import Literal

import safetensors.torch
import torch
from torch import nn

from surgicue.domain.errors import SurgicueError
from surgicue.runtime.manifest import Manifest
from surgicue.runtime.model_file import read_model, read_weights
from surgicue.training.layout import Layout
from surgicue.training.networks.core import Core
from surgicue.training.networks.encoders import FeatureEncoder, PictureEncoder, Weights
from surgicue.training.networks.memory_core import MemoryCore
from surgicue.training.networks.perception import Perception
from surgicue.training.networks.scrubnurse import ScrubNurseCore
from surgicue.training.networks.window import WindowCore
from surgicue.training.recipes import Recipe


class Network(nn.Module):
    core: Core

    def __init__(self, recipe: Recipe, layout: Layout, feature_width: int | None, weights: Weights) -> None:
        """`feature_width` is None for a network that takes pixels."""
        super().__init__()
        self.recipe = recipe
        self.layout = Layout(layout.procedure) if recipe.core == "window" else layout
        self.input_kind: Literal["pixels", "features"] = "pixels" if feature_width is None else "features"
        self.input_size = feature_width or recipe.input_size
        encoder = PictureEncoder(recipe, weights) if feature_width is None else FeatureEncoder(feature_width)
        match recipe.core:
            case "window":
                self.perception = Perception(encoder, None, with_vector=True)
                self.core = WindowCore(recipe, encoder.width, layout.phases)
            case "memory":
                self.perception = Perception(encoder, layout, with_vector=False)
                self.core = MemoryCore(layout, recipe)
            case "ltcontext":
                if not layout.stations:
                    raise SurgicueError(
                        f"The recipe {recipe.name} anticipates changes of instrument, and the training "
                        "cases show none; add [procedure.stations], with station or instrument labels."
                    )
                self.perception = Perception(encoder, layout, with_vector=True)
                self.core = ScrubNurseCore(layout, recipe, self.observation_width)
        self.eval()

    @property
    def observation_width(self) -> int:
        return self.perception.width + self.layout.scene_width

    def manifest(self) -> Manifest:
        """What is known before any training."""
        return Manifest(
            procedure=self.layout.procedure,
            recipe=self.recipe.model_dump(),
            input_kind=self.input_kind,
            input_size=self.input_size,
            observed=self.layout.channels,
            stations=self.layout.stations,
            scene=self.layout.scene,
            lanes=self.core.lanes,
        )

    def output_names(self) -> list[str]:
        with torch.no_grad():
            return list(
                self.core.eval()(torch.zeros(1, 1, self.observation_width), self.core.initial_state(1))[0]
            )

    def weights(self) -> bytes:
        return safetensors.torch.save({key: value.contiguous() for key, value in self.state_dict().items()})

    @classmethod
    def from_model(cls, path: Path) -> "Network":
        """The float network that a model file was exported from."""
        manifest, _ = read_model(path)
        feature_width = manifest.input_size if manifest.input_kind == "features" else None
        network = cls(Recipe(**manifest.recipe), Layout.of(manifest), feature_width, weights=None)
        network.load_state_dict(safetensors.torch.load(read_weights(path)))
        return network
