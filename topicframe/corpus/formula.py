"""Formulas such as `party * bs(year, df=5)`.

formulaic expands the terms and makes the splines. It is never asked to evaluate a term, which it would do
with `eval`: a formula may come from a saved file, so each is walked here, against a list of what is allowed.
It is slow to import, and most reports have no formula, so the functions that need it import it.
"""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from topicframe.corpus.covariates import LARGEST, quoted
from topicframe.errors import InputError

# A formula may come from a saved file, so these bound the work that one can ask for.
MAX_LENGTH, MAX_COLUMNS, MAX_DEGREE, MAX_DF = 5_000, 1_000, 10, 100
Knots = dict[str, Any]  # what formulaic learns of a curve, as JSON holds it
Arithmetic = Callable[[Mapping[str, np.ndarray]], np.ndarray | np.float64]
FUNCTIONS: dict[str, Callable[..., object]] = {
    "log": np.log, "log2": np.log2, "log10": np.log10, "log1p": np.log1p, "exp": np.exp, "sqrt": np.sqrt,
    "abs": np.abs, "I": np.positive,
}  # fmt: skip
OPERATORS: dict[type, Callable[..., object]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.Pow: operator.pow, ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.USub: operator.neg,
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
    ast.Eq: operator.eq, ast.NotEq: operator.ne,
}  # fmt: skip
# Each curve's options, with their defaults. The first may be given without its name.
CURVES = {"bs": {"df": 5, "degree": 3}, "cr": {"df": 5}, "cc": {"df": 5, "period": 0}, "poly": {"degree": 2}}
NAME = re.compile(r"`([^`]+)`|(?<![\w.])([^\W\d][\w.]*+)(?!\s*(?:\(|=(?!=)))")


@dataclass(frozen=True)
class Piece:
    """One of the things that a term multiplies: a column, `C(column)`, some arithmetic, or a curve of it."""

    label: str
    variables: tuple[str, ...]
    function: str  # "" for a bare column, "C", "I" for arithmetic, or one of CURVES
    value: Arithmetic
    options: Mapping[str, int]

    def argument(self, values: Mapping[str, np.ndarray]) -> np.ndarray:
        """Each document's number, before any curve is made of it."""
        with np.errstate(all="ignore"):
            x = np.asarray(self.value(values), float)
        if not (finite := abs(x) < LARGEST).all():
            cause = ", ".join(f"{name} is {values[name][finite.argmin()]:g}" for name in self.variables)
            raise InputError(f"{self.label} in the formula has no finite value where {cause}.")
        return x

    def numbers(self, values: Mapping[str, np.ndarray], state: Knots) -> np.ndarray:
        """Documents x columns. A curve puts its knots in an empty `state`, and reads them from a full one."""
        x = self.argument(values)
        if self.function not in CURVES:
            return x[:, None]
        if period := self.options.get("period"):
            x = x % period
        distinct, places = np.unique(x, return_inverse=True)
        size = next(iter(self.options.values()))
        if not state and len(distinct) <= size:
            raise InputError(
                f"{self.label} needs more than {size} different values, and there are {len(distinct)}. "
                "Ask for a simpler curve, or use the column as it is."
            )
        return _curve(self.function, distinct, self.options, state)[places]


def _curve(function: str, x: np.ndarray, options: Mapping[str, int], state: Knots) -> np.ndarray:
    """Knots are spread over the distinct values, so none coincide. Past its ends a spline stays level."""
    from formulaic import transforms

    if function == "poly":
        columns = np.asarray(transforms.poly(x, options["degree"], _state=state))
        for name, saved in state.items():  # JSON has no whole-number keys
            state[name] = [float(saved[power]) for power in range(len(saved))]
        return columns
    if function == "bs":
        basis = transforms.basis_spline(x, **options, extrapolation="clip", _state=state)
        return np.column_stack(list(basis.values()))
    spline = transforms.natural_cubic_spline if function == "cr" else transforms.cyclic_cubic_spline
    ends = _cycle(x, options["period"]) if function == "cc" and not state else {}
    basis = spline(x, df=options["df"] + 1, **ends, extrapolation="clip", _state=state)
    return np.column_stack(list(basis.values())[1:])  # together they would span the intercept


def _cycle(x: np.ndarray, period: int) -> dict[str, float]:
    """The two ends, which are one point. Without a period, the first value comes one step after the last."""
    if period:
        return {"lower_bound": 0.0, "upper_bound": float(period)}
    return {"lower_bound": float(x[0]), "upper_bound": float(x[-1] + np.median(np.diff(x)))}


def parse(formula: str) -> tuple[tuple[Piece, ...], ...]:
    """The terms, without the intercept, main effects first."""
    from formulaic.errors import FormulaicError

    if not isinstance(formula, str) or len(formula) > MAX_LENGTH:
        raise InputError(
            f'A formula is text of at most {MAX_LENGTH:,} characters, such as "party + year", '
            f"not {formula!r:.60}."
        )
    try:
        return _terms(formula)
    except (FormulaicError, SyntaxError, ValueError, OverflowError, RecursionError, MemoryError) as error:
        reason = str(error).split("\n")[0] if isinstance(error, InputError) else "Its syntax is wrong."
        raise InputError(
            f"Cannot use the formula {formula!r:.200}. {reason} Write it like party * bs(year, df=5), with "
            "`back-ticks` around a name that has spaces or signs."
        ) from None


@lru_cache(64)
def _terms(formula: str) -> tuple[tuple[Piece, ...], ...]:
    from formulaic import Formula
    from formulaic.parser import DefaultFormulaParser

    names: dict[str, str] = {}

    def stand_in(match: re.Match[str]) -> str:
        """So that a column may be called `class`, `my.year` or `C`."""
        name = match[1] or match[2]
        same = (key for key, known in names.items() if known == name)
        names[key := next(same, f"v{len(names)}_")] = name
        return key

    text = NAME.sub(stand_in, formula.strip().removeprefix("~"))
    if "~" in text or "|" in text:
        raise InputError("It must have one side only: the topics are what it explains.")
    if _most_terms(DefaultFormulaParser().get_ast(text)) > 10 * MAX_COLUMNS:  # the bound counts repeats
        raise InputError(f"It has too many terms: the limit is {MAX_COLUMNS:,} columns.")
    expanded = [[factor.expr for factor in term.factors] for term in Formula(text)]
    if ["1"] not in expanded:
        raise InputError("It always has an intercept, so leave out the 0 or -1.")
    pieces = {code: _piece(code, names) for term in expanded if term != ["1"] for code in term}
    if not pieces:
        raise InputError("It names no metadata column.")
    return tuple(tuple(pieces[code] for code in term) for term in expanded if term != ["1"])


def _most_terms(node: object) -> float:
    """A bound on the work of expanding, which doubles with each `*`."""
    from formulaic.parser.types import ASTNode

    if not isinstance(node, ASTNode):
        return 1
    sizes, symbol = [_most_terms(part) for part in node.args], node.operator.symbol
    if symbol in ("**", "^"):
        return max(sizes[0], 2.0) ** float(str(node.args[1]))
    if symbol == ".":
        raise InputError("Name each column: a dot does not stand for them all.")
    return sum(sizes) + (0 if symbol in "+-" else math.prod(sizes))


def _piece(code: str, names: Mapping[str, str]) -> Piece:
    node = ast.parse(code.strip(), mode="eval").body
    label = re.sub(r"\bv\d+_", lambda match: quoted(names.get(match[0], match[0])), code)
    called = node.func.id if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else ""
    function, options = "" if isinstance(node, ast.Name) else "I", {}
    if isinstance(node, ast.Call) and node.args and called in CURVES:
        function, options, node = called, _options(node, CURVES[called], label), node.args[0]
    elif isinstance(node, ast.Call) and called == "C":
        if len(node.args) != 1 or node.keywords or not isinstance(node.args[0], ast.Name):
            raise InputError("C() takes a column's name and nothing else.")
        function, node = "C", node.args[0]
    value = _arithmetic(node, names, label)
    read = [names[part.id] for part in ast.walk(node) if isinstance(part, ast.Name) and part.id in names]
    if not read:
        raise InputError(f"{label} names no metadata column.")
    return Piece(read[0] if not function else label, tuple(dict.fromkeys(read)), function, value, options)


def _options(call: ast.Call, defaults: Mapping[str, int], label: str) -> dict[str, int]:
    given = dict(zip(defaults, call.args[1:2], strict=False)) | {str(k.arg): k.value for k in call.keywords}
    options = dict(defaults)
    for name, node in given.items():
        number = node.value if isinstance(node, ast.Constant) else None
        if name not in defaults or len(call.args) > 2 or type(number) is not int:
            raise InputError(f"{label} takes only whole numbers called {' and '.join(defaults)}.")
        options[name] = number
    degree, least = options.get("degree", 1), options.get("degree", 2)
    if not (1 <= degree <= MAX_DEGREE and least <= options.get("df", least) <= MAX_DF):
        raise InputError(
            f"In {label}, a degree must be from 1 to {MAX_DEGREE}, and df from {least} to {MAX_DF}."
        )
    return options


def _arithmetic(node: ast.AST, names: Mapping[str, str], label: str) -> Arithmetic:
    """The function of the columns that `node` spells, if it uses only what is allowed."""
    parts: list[ast.expr]
    match node:
        case ast.Name(id=key) if key in names:
            return operator.itemgetter(names[key])
        case ast.Constant(value=int() | float() as number):
            constant = np.float64(number)  # whole numbers could grow without limit
            return lambda values: constant
        case ast.Call(func=ast.Name(id=name), args=[only], keywords=[]) if name in FUNCTIONS:
            function, parts = FUNCTIONS[name], [only]
        case ast.UnaryOp(op=sign, operand=only) if type(sign) in OPERATORS:
            function, parts = OPERATORS[type(sign)], [only]
        case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]) if type(sign) in OPERATORS:
            function, parts = OPERATORS[type(sign)], [left, right]
        case _:
            allowed = ", ".join(["C", *CURVES, *FUNCTIONS])
            raise InputError(f"{label} is not allowed: use columns, numbers, arithmetic and {allowed}.")
    inner = [_arithmetic(part, names, label) for part in parts]
    return lambda values: np.asarray(function(*(part(values) for part in inner)), float)
