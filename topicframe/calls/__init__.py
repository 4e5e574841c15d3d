"""The full signatures of the calls that take many options. `make interface` writes the modules here."""

from collections.abc import Callable
from functools import wraps
from pkgutil import resolve_name
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def passes_on(target: str) -> Callable[[Function], Function]:
    """Make a function that only declares a signature hand its arguments to "module:function".

    Only the arguments that the caller gave are handed on, so the target's own defaults hold. A default
    shown as `...` depends on the model, the method or the earlier fit.
    """

    def decorate(declared: Function) -> Function:
        @wraps(declared)
        def call(*arguments: Any, **options: Any) -> Any:
            given = {name: value for name, value in options.items() if value is not ...}
            return resolve_name(target)(*arguments, **given)

        return cast(Function, call)

    return decorate
