"""Checks of one argument, and types that carry them. Each raises a ValueError that names it."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from functools import partial
from numbers import Integral, Real
from typing import Annotated, Any

Check = Callable[[str, Any], None]


def require_whole(name: str, value: Any, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, got {value!r}")


def require_positive(name: str, value: Any) -> None:
    if not (isinstance(value, Real) and float(value) > 0):
        raise ValueError(f"{name} must be a number above 0, got {value!r}")


def require_not_negative(name: str, value: Any) -> None:
    if not (isinstance(value, Real) and float(value) >= 0):
        raise ValueError(f"{name} must be a number of at least 0, got {value!r}")


def require_share(name: str, value: Any) -> None:
    if not (isinstance(value, Real) and 0 <= float(value) <= 1):
        raise ValueError(f"{name} must be a number from 0 to 1, got {value!r}")


def require_text(name: str, value: Any) -> None:
    if not isinstance(value, str):
        raise ValueError(f"{name} must be text, got {value!r}")


def require_choice(name: str, value: Any, *choices: Any) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}")


def at_least(least: int) -> Check:
    return partial(require_whole, least=least)


def one_of(*choices: Any) -> Check:
    return lambda name, value: require_choice(name, value, *choices)


def unless(exempt: Any, check: Check) -> Check:
    return lambda name, value: (
        None if value == exempt else check(f"{name}, unless {exempt!r},", value)
    )


Count = Annotated[int, at_least(1)]
Limit = Annotated[int | None, unless(None, at_least(1))]
Positive = Annotated[float, require_positive]
NotNegative = Annotated[float, require_not_negative]
Share = Annotated[float, require_share]
Flag = Annotated[bool, one_of(True, False)]
Text = Annotated[str, require_text]


def check_fields(options: Any) -> None:
    """Run the checks in a dataclass's types. A field with a plain type keeps its parent's."""
    checks = {
        name: kind.__metadata__
        for owner in reversed(type(options).__mro__)
        for name, kind in _types_of(owner).items()
        if hasattr(kind, "__metadata__")
    }
    for field in fields(options):
        for check in filter(callable, checks.get(field.name, ())):
            check(field.name, getattr(options, field.name))


def _types_of(owner: type) -> dict[str, Any]:
    """`from __future__ import annotations` leaves them as strings.

    A study's file is run and not imported, so only the class's `__init__` knows its names.
    """
    names = getattr(vars(owner).get("__init__"), "__globals__", {})
    types = {}
    for name, kind in inspect.get_annotations(owner).items():
        with suppress(NameError):  # It was imported for type checkers only, so it has no check.
            types[name] = eval(kind, names, dict(vars(owner))) if isinstance(kind, str) else kind
    return types
