"""Finds the installed plugins and looks up what they announce."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from typing import Any

import pluggy

from topicframe.contracts.hooks import Estimator, Evaluator, Hooks, Start
from topicframe.contracts.method import Method
from topicframe.contracts.model import Model
from topicframe.contracts.reader import Reader
from topicframe.errors import InputError, PluginError, unknown

_KINDS = {
    "model": Model,
    "method": Method,
    "evaluator": Evaluator,
    "estimator": Estimator,
    "start": Start,
    "reader": Reader,
}


@dataclass(frozen=True)
class Entry:
    """One announced record and the plugin that owns it."""

    kind: str
    record: Any
    owner: str

    @property
    def summary(self) -> str:
        if self.kind == "model":
            return (self.record.__doc__ or "").strip().partition("\n")[0]
        return self.record.summary


class Registry:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.failures: dict[str, str] = {}

    def add(self, plugin: object, owner: str) -> None:
        """Take all of a plugin's records, or none if one is malformed."""
        manager = pluggy.PluginManager("topicframe")
        manager.add_hookspecs(Hooks)
        manager.register(plugin, owner)
        manager.check_pending()
        found = []
        for kind, base in _KINDS.items():
            for records in getattr(manager.hook, f"topicframe_{kind}s")():
                for record in records:
                    cls = record if kind == "model" and isinstance(record, type) else type(record)
                    if not issubclass(cls, base) or not isinstance(getattr(record, "name", None), str):
                        raise PluginError(f"{owner} announced {record!r}, not a named {base.__name__}.")
                    found.append(Entry(kind, record, owner))
        self.entries += found

    def records(self, kind: str) -> list[Any]:
        return [entry.record for entry in self.entries if entry.kind == kind]

    def find(self, kind: str, name: str) -> Any:
        """The model class, evaluator, estimator or start of that name."""
        return self._only(self._named(kind, name))

    def methods(self, model: Model | type[Model]) -> list[Method]:
        """The methods that serve a model, its default first."""
        cls = model if isinstance(model, type) else type(model)
        # A subclass inherits its parent's name, but not the methods written for that name.
        name = cls.name if cls in self.records("model") else None
        kinds, plain = (
            (model.kinds(), not model.options_in_use()) if isinstance(model, Model) else (set(), True)
        )

        def closeness(method: Method) -> int:
            if name in method.models and plain:
                return 3
            if cls.kind in method.kinds and kinds <= set(method.kinds) and method.only_with in (None, *kinds):
                return 2
            return int(bool(method.needs and hasattr(cls, method.needs)))

        ranked = sorted(filter(closeness, self.records("method")), key=lambda method: -closeness(method))
        # A method from the model's own plugin hides one of the same name that serves it only by kind.
        owners = {entry.owner for entry in self.entries if entry.record is cls}
        own = {
            e.record.name
            for e in self.entries
            if e.kind == "method" and e.owner in owners and closeness(e.record) == 3
        }
        served = [method for method in ranked if closeness(method) != 2 or method.name not in own]
        return sorted(served, key=lambda method: (closeness(method) == 1, not method.default))

    def method(self, name: str | None, model: Model | type[Model]) -> Method:
        """The named method for a model, or its default."""
        served = self.methods(model)
        label = repr(self.model_name(model))
        if isinstance(model, Model) and (given := model.options_in_use()):
            label += f" with {', '.join(given)}"
        if not served:
            raise InputError(f"No method serves the model {label}: give it `pymc_model`, or register one.")
        name = served[0].name if name is None else name
        matches = [entry for entry in self._named("method", name) if entry.record in served]
        if not matches:
            names = ", ".join(method.name for method in served)
            raise InputError(f"The method {name!r} does not serve the model {label}. Choose from: {names}.")
        return self._only(matches)

    def model_name(self, model: Model | type[Model]) -> str:
        cls = model if isinstance(model, type) else type(model)
        return cls.name if cls in self.records("model") else vars(cls).get("name", cls.__name__)

    def clashes(self) -> list[str]:
        """A message for each name that two records claim."""
        groups: dict[tuple[str, str, str], list[Entry]] = {}
        served = {model.name: self.methods(model) for model in self.records("model")}
        for entry in self.entries:
            scopes = [m for m in served if entry.record in served[m]] if entry.kind == "method" else [""]
            for scope in scopes:
                groups.setdefault((entry.kind, entry.record.name, scope), []).append(entry)
        return list(dict.fromkeys(_clash(group) for group in groups.values() if len(group) > 1))

    def _named(self, kind: str, name: str) -> list[Entry]:
        named = [entry for entry in self.entries if entry.kind == kind and isinstance(name, str)]
        matches = [entry for entry in named if entry.record.name == name]
        if not matches:
            error = unknown(kind, name, (record.name for record in self.records(kind)))
            failed = "".join(f" The plugin {who} failed to load: {why}" for who, why in self.failures.items())
            raise InputError(f"{error}{failed}")
        return matches

    def _only(self, matches: list[Entry]) -> Any:
        if len(matches) > 1:
            raise PluginError(_clash(matches))
        return matches[0].record


def _clash(entries: list[Entry]) -> str:
    owners = " and ".join(entry.owner for entry in entries)
    return f"The {entries[0].kind} {entries[0].record.name!r} is claimed by {owners}. Rename or remove one."


@cache
def plugins() -> Registry:
    """The registry of every plugin in the `topicframe` entry-point group."""
    registry = Registry()
    for point in sorted(entry_points(group="topicframe"), key=lambda point: point.value):
        try:
            registry.add(point.load(), point.value)
        except Exception as error:
            registry.failures[point.value] = f"{type(error).__name__}: {error}"
            warnings.warn(f"The plugin {point.value} failed to load and is skipped: {error}", stacklevel=2)
    return registry


def register(plugin: object, name: str | None = None) -> None:
    """Add a plugin that is not installed, such as one in a notebook. It replaces one of the same name."""
    registry = plugins()
    owner = name or str(getattr(plugin, "__name__", type(plugin).__name__))
    staged = Registry()
    staged.entries = [entry for entry in registry.entries if entry.owner != owner]
    known = staged.clashes()
    staged.add(plugin, owner)
    if new := [message for message in staged.clashes() if message not in known]:
        raise PluginError(" ".join(new))
    registry.entries = staged.entries


@contextmanager
def registered(plugin: object, name: str | None = None) -> Iterator[None]:
    """Register a plugin for the length of a `with` block."""
    before = list(plugins().entries)
    register(plugin, name)
    try:
        yield
    finally:
        plugins().entries = before
