"""Finds the installed plugins and looks up what they announce."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from typing import Any

import pluggy

from topicframe.base.options import declared
from topicframe.contracts.hooks import Estimator, Evaluator, Hooks, Start
from topicframe.contracts.method import Method, Reading
from topicframe.contracts.model import DEFAULT_MODEL, Model
from topicframe.contracts.reader import Reader
from topicframe.errors import InputError, PluginError, unknown

_CATEGORIES = {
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

    category: str  # one of `_CATEGORIES`
    record: Any
    owner: str

    @property
    def summary(self) -> str:
        if self.category == "model":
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
        for category, base in _CATEGORIES.items():
            for records in getattr(manager.hook, f"topicframe_{category}s")():
                for record in records:
                    cls = record if category == "model" and isinstance(record, type) else type(record)
                    if not issubclass(cls, base) or not isinstance(getattr(record, "name", None), str):
                        raise PluginError(f"{owner} announced {record!r}, not a named {base.__name__}.")
                    found.append(Entry(category, record, owner))
        self.entries += found

    def records(self, category: str) -> list[Any]:
        return [entry.record for entry in self.entries if entry.category == category]

    def find(self, category: str, name: str) -> Any:
        """The model class, evaluator, estimator or start of that name."""
        return self._only(self._named(category, name))

    def methods(self, model: Model | type[Model], held: bool = False) -> list[Method]:
        """The methods that serve a model, its default first. `held` is for a fit that is already made."""
        cls = model if isinstance(model, type) else type(model)
        # A subclass inherits its parent's name, but not the methods written for that name.
        owners = {entry.owner for entry in self.entries if entry.record is cls}
        serving = [
            (way, entry)
            for entry in self.entries
            if entry.category == "method"
            and (way := entry.record.reads(model, cls.name if owners else None, held))
        ]
        # A method that the model's own plugin wrote for it hides others' of the same name.
        hiding = {e.record.name for way, e in serving if way == Reading.BY_NAME and e.owner in owners}
        firsts: dict[tuple[str, str], tuple[Reading, Method]] = {}
        for way, entry in sorted(serving, key=lambda pair: pair[0]):
            if way != Reading.BY_PARTS or entry.record.name not in hiding:
                firsts.setdefault((entry.owner, entry.record.name), (way, entry.record))
        ranked = sorted(firsts.values(), key=lambda pair: (pair[0] == Reading.BY_MEMBER, not pair[1].default))
        return [method for _, method in ranked]

    def method(self, name: str | None, model: Model | type[Model], held: bool = False) -> Method:
        """The named method for a model, or its default."""
        label = repr(self.model_name(model))
        if isinstance(model, Model):
            if not held:
                model.check_declarations()
            optional = model.options_in_use()
            added = optional + [p.__name__ for p in model.parts() if f"{p.option}=" not in optional]
            label += f" with {', '.join(added)}" * bool(added)
        if not (served := self.methods(model, held)):
            raise InputError(f"No method serves the model {label}. {self._way_out(model)}")
        name = served[0].name if name is None else name
        matches = [entry for entry in self._named("method", name) if entry.record in served]
        if not matches:
            names = ", ".join(method.name for method in served)
            raise InputError(f"The method {name!r} does not serve the model {label}. Choose from: {names}.")
        return self._only(matches)

    def _way_out(self, model: Model | type[Model]) -> str:
        """For a model that no method serves."""
        if isinstance(model, type) or not model.parts():
            return "Give it `pymc_model`, or register a method."
        defaults = {field.name: field.default for field in declared(model)}
        for given in model.options_in_use():
            if served := self.methods(model.with_options({given[:-1]: defaults[given[:-1]]})):
                return f"Without {given}, {served[0].name!r} does."
        # Which other kinds of model could have all its parts.
        wanted = model.kinds() - {model.share_owner}
        for other in self.records("model"):
            owner = other.share_owner
            if owner and any(wanted | {owner} <= set(method.kinds) for method in self.records("method")):
                return f"Its parts would be served in a subclass of {other.__name__}."
        return f"PyMC's methods would, but {model.lacks('pymc_model')}."

    def choosing_options(self) -> dict[str, str]:
        """The options that choose a model where none is named, each with that model's name."""
        return {option: model.name for model in self.records("model") for option in model.default_with}

    def default_model(self, options: Mapping[str, object]) -> str:
        """The name of the model for these options of `fit`."""
        chosen = (name for option, name in self.choosing_options().items() if options.get(option) is not None)
        return next(chosen, DEFAULT_MODEL)

    def holder_of_merged(self, model: Model) -> type[Model]:
        """The model that holds this one's summed tables: its shares have the same owners, if any's do."""
        alike = [
            other
            for other in self.records("model")
            if other.holds_merged and other.one_topic_per_document == model.one_topic_per_document
        ]
        return max(alike, key=lambda other: ("author_topic" in other.dims) == ("author_topic" in model.dims))

    def models_with(self, option: str) -> list[str]:
        """The names of the models that take an option."""
        return [m.name for m in self.records("model") if option in {field.name for field in declared(m)}]

    def model_name(self, model: Model | type[Model]) -> str:
        cls = model if isinstance(model, type) else type(model)
        return cls.name if cls in self.records("model") else vars(cls).get("name", cls.__name__)

    def clashes(self) -> list[str]:
        """A message for each name that two records claim."""
        groups: dict[tuple[str, str, str], list[Entry]] = {}
        served = {model.name: self.methods(model) for model in self.records("model")}
        for entry in self.entries:
            scopes = [m for m in served if entry.record in served[m]] if entry.category == "method" else [""]
            for scope in scopes:
                groups.setdefault((entry.category, entry.record.name, scope), []).append(entry)
        return list(dict.fromkeys(_clash(group) for group in groups.values() if len(group) > 1))

    def _named(self, category: str, name: str) -> list[Entry]:
        named = [entry for entry in self.entries if entry.category == category and isinstance(name, str)]
        matches = [entry for entry in named if entry.record.name == name]
        if not matches:
            error = unknown(category, name, (record.name for record in self.records(category)))
            failed = "".join(f" The plugin {who} failed to load: {why}" for who, why in self.failures.items())
            raise InputError(f"{error}{failed}")
        return matches

    def _only(self, matches: list[Entry]) -> Any:
        if len(matches) > 1:
            raise PluginError(_clash(matches))
        return matches[0].record


def _clash(entries: list[Entry]) -> str:
    owners = " and ".join(entry.owner for entry in entries)
    return (
        f"The {entries[0].category} {entries[0].record.name!r} is claimed by {owners}. Rename or remove one."
    )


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
