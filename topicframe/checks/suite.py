"""Every check that applies to whatever is registered."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal

from topicframe.checks.assertions import (
    Inconclusive,
    Scores,
    Skipped,
    check_calibration,
    check_enumeration,
    check_estimator,
    check_evaluator,
    check_evidence,
    check_nuts,
)
from topicframe.checks.contract import Contract
from topicframe.checks.result import Crosscheck
from topicframe.contracts.method import Method
from topicframe.contracts.model import Model
from topicframe.contracts.registry import Entry, plugins
from topicframe.errors import InputError, PluginError, unknown

GROUPS = ("contract", "enumeration", "nuts", "calibration")
Status = Literal["pass", "fail", "inconclusive", "skip"]


@dataclass(frozen=True)
class Check:
    """Call it to assert, as a test does; `run` it for a status and the reason."""

    subject: str
    name: str
    function: Callable[[], object]

    def __str__(self) -> str:
        return f"{self.subject}: {self.name}"

    def __call__(self) -> object:
        return self.function()

    def run(self) -> tuple[Status, str]:
        try:
            result = self()
        except Skipped as reason:
            return "skip", str(reason)
        except AssertionError as error:
            return "inconclusive" if isinstance(error, Inconclusive) else "fail", str(error)
        except Exception as error:
            return "fail", f"{type(error).__name__}: {error}"
        return "pass", result.reason if isinstance(result, Crosscheck | Scores) else ""


def checks(*names: str, only: str | Collection[str] = GROUPS, seed: int = 0) -> list[Check]:
    """The checks of all that is registered, or of named plugins, models, methods, evaluators, estimators.

    Names of one kind add up, and names of different kinds narrow: "lda", "dmm", "gibbs" is two samplers.
    """
    registry = plugins()
    groups = [only] if isinstance(only, str) else only
    for group in set(groups) - set(GROUPS):
        raise unknown("group of checks", group, GROUPS)
    tags = {tag for entry in registry.entries for tag in _tags(entry)}
    tags |= {("plugin", owner) for owner in registry.failures}
    for name in set(names) - {name for _, name in tags}:
        raise unknown("plugin, model, method, evaluator or estimator", name, (name for _, name in tags))
    wanted = {tag for tag in tags if tag[1] in names}
    categories = {category for category, _ in wanted}
    found = [
        check
        for subject, group, check in _everything(seed)
        if group in groups and categories == {category for category, _ in subject & wanted}
    ]
    if not found:
        raise InputError(f"No check among {', '.join(groups)} applies to {' with '.join(names)}.")
    return found


def _tags(entry: Entry) -> set[tuple[str, str]]:
    return {(entry.category, entry.record.name), ("plugin", entry.owner)}


def _everything(seed: int) -> Iterator[tuple[set[tuple[str, str]], str, Check]]:
    registry = plugins()
    for owner, reason in registry.failures.items():
        yield {("plugin", owner)}, "contract", Check(owner, "import", partial(_broken, reason))
    for clash in registry.clashes():
        yield set(), "contract", Check("plugins", "names", partial(_broken, clash))
    for entry in registry.entries:
        name = entry.record.name
        if entry.category == "model":
            yield _tags(entry), "enumeration", Check(name, "evidence", partial(check_evidence, name))
            served = _methods_of(entry.record)
            for way in (other for other in registry.entries if other.record in served):
                for group, check in _pair(name, way.record.name, seed):
                    yield _tags(entry) | _tags(way), group, check
        elif entry.category in ("evaluator", "estimator"):
            function = check_evaluator if entry.category == "evaluator" else check_estimator
            yield _tags(entry), "contract", Check(name, entry.category, partial(function, name))


def _methods_of(model: type[Model]) -> list[Method]:
    """Those that serve it with the parts that it has by default. If it cannot be made, its checks say why."""
    try:
        return plugins().methods(model(topics=3))
    except Exception:
        return plugins().methods(model)


def _pair(model: str, method: str, seed: int) -> Iterator[tuple[str, Check]]:
    subject = f"{model} by {method}"
    # Made on first use, so that a plugin's error is reported by a check and not while listing them.
    contract = cache(partial(Contract, model, method, seed=seed))

    def keeps(part: str) -> None:
        getattr(contract(), part)()

    for part in Contract.PARTS:
        yield "contract", Check(subject, part, partial(keeps, part))
    functions: list[Callable[..., object]] = [check_enumeration, check_nuts, check_calibration]
    for group, function in zip(GROUPS[1:], functions, strict=True):
        yield group, Check(subject, group, partial(function, model, method, seed=seed))


def _broken(reason: str) -> None:
    raise PluginError(reason)
