"""Checking a request against the function that it is for, before that function runs.

So whatever the function then raises by mistake is known to be our fault, and not the request's.
"""

import inspect
import json
from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated, Any

import msgspec

Frame = Annotated[int, msgspec.Meta(ge=-(2**30), le=2**30)]
Pixels = Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]
Seconds = Annotated[float, msgspec.Meta(ge=-1e12, le=1e12)]
Json = dict[str, Any]


class MalformedError(Exception):
    """Our own page would never have sent this."""


def fields_of(body: bytes) -> dict[str, Any]:
    try:
        return msgspec.convert(json.loads(body or b"{}"), dict[str, Any])
    except (ValueError, RecursionError) as error:
        raise MalformedError(error) from None


def bound[Result](function: Callable[..., Result], fields: Mapping[str, Any]) -> Callable[[], Result]:
    """The function with the fields as its arguments, each converted to the type that it is annotated with."""
    signature = inspect.signature(function)
    try:
        signature.bind(**fields)
    except TypeError as error:
        raise MalformedError(error) from None
    arguments = {}
    for name, value in fields.items():
        try:
            arguments[name] = msgspec.convert(value, signature.parameters[name].annotation, strict=False)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise MalformedError(f"{name}: {error}") from None
    return partial(function, **arguments)
