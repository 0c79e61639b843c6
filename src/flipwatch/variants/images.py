"""Keep images under the hash of their bytes."""

import hashlib
import re

from flipwatch.errors import InputError
from flipwatch.files.atomic import write_atomic
from flipwatch.records import Image, Prompt
from flipwatch.workspace import Workspace

_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
}


def store_image(data: bytes, media_type: str, workspace: Workspace) -> Image:
    digest = hashlib.sha256(data).hexdigest()
    if not (workspace.images / digest).exists():
        write_atomic(workspace.images / digest, data)
    return Image(digest, media_type)


def store_own_image(prompt: Prompt, name: str, workspace: Workspace) -> Image:
    """One of the files that a prompt lists under `images`."""
    place = f"Prompt {prompt.id!r}: the image {name!r}"
    path = (workspace.registry / name).resolve()
    if not path.is_relative_to(workspace.registry.resolve()):
        raise InputError(f"{place} lies outside {workspace.registry}. Move it there.")
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(
            f"{place} cannot be read: {error.strerror}. Give its path below {workspace.registry}."
        ) from None
    for media_type, signature in _SIGNATURES.items():
        if re.match(signature, data):
            return store_image(data, media_type, workspace)
    raise InputError(f"{place} is not PNG, JPEG, GIF or WebP. Save it as one of those.")
