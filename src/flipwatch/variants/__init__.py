"""Make the variants of each prompt, from the files in transforms/."""

from flipwatch.variants.assemble import base_variant
from flipwatch.variants.protocol import Draft, Edit, Setup, Transform
from flipwatch.variants.transforms import Transforms, open_transforms

__all__ = ["Draft", "Edit", "Setup", "Transform", "Transforms", "base_variant", "open_transforms"]
