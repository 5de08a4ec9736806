"""Keyword arguments of the public calls."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

from handspan.model.errors import HandspanError
from handspan.model.naming import suggestion
from handspan.model.options import Options


class KeywordError(HandspanError, TypeError):
    """A call was given a keyword that it does not have."""


def accepts[Call: Callable[..., Any]](options: Options | None = None) -> Callable[[Call], Call]:
    """Show `options` in place of a call's `**options`, in its signature and docstring, and refuse any other keyword."""

    def decorate(call: Call) -> Call:
        signature = inspect.signature(call)
        own = {name: each for name, each in signature.parameters.items() if each.kind != each.VAR_KEYWORD}
        added = {name: declared for name, declared in (options or {}).items() if name not in own}
        known = [name for name in (*own, *added) if name != "self"]

        @wraps(call)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            for name in keywords.keys() - known:
                raise KeywordError(
                    f"{call.__qualname__.removesuffix('.__init__')}() has no keyword {name}.{suggestion(name, known)} "
                    f"It takes: {', '.join(known)}."
                )
            return call(*arguments, **keywords)

        more = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=added[name][1]) for name in added]
        vars(checked)["__signature__"] = signature.replace(parameters=[*own.values(), *more])
        if added:
            lines = (f"    {name}: {option.meaning}" for name, (option, _) in added.items())
            checked.__doc__ = "\n".join([inspect.cleandoc(call.__doc__ or ""), "", "Options:", *lines])
        return checked  # type: ignore[return-value]

    return decorate
