"""Catch a wrongly typed record from a plug-in or a server before it can spoil a stored batch."""

from functools import cache
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError


def wrong_type_in(record: object) -> str | None:
    """What is wrong with the first field that does not have its declared type."""
    kind: type = type(record)
    try:
        _adapter(kind).validate_python([record])
    except ValidationError as error:
        fault = error.errors()[0]
        return f"{'.'.join(map(str, fault['loc'][1:]))}: {fault['msg']}"
    return None


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    # In a list, because pydantic takes no settings for a bare dataclass.
    settings = ConfigDict(strict=True, revalidate_instances="always")
    return TypeAdapter(list[kind], config=settings)  # type: ignore[valid-type]
