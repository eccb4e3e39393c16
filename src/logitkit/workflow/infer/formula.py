"""R-style formulas, which formulaic parses and evaluates. It is imported only when one is given."""

import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import formulaic
import numpy as np
import pandas as pd

from logitkit.arrays import Floats, Integers
from logitkit.errors import InputError
from logitkit.inference.effects import Effects, mean_probabilities
from logitkit.inference.sample import Terms
from logitkit.tables.levels import LevelColumn
from logitkit.tables.options import ColumnOptions
from logitkit.tables.table import Table, quote
from logitkit.workflow.infer.coding import Fitted, as_terms
from logitkit.workflow.infer.options import check_size
from logitkit.workflow.infer.variables import Cells, Variables

_NAME = r"`([^`]+)`|(?<![\w.'\"])([^\W\d]\w*)(?![\w'\"]|\s*\(|\s*=[^=])"
_AS_LEVELS = rf"\bC\(\s*(?:{_NAME})\s*[,)]"
_FUNCTIONS = {"sqrt": np.sqrt, "log1p": np.log1p}
# Derivatives by a variable are central differences over this many of its standard deviations.
_STEP = 1e-6
# A term that moves by this share of its own spread over such a step has a jump.
_JUMP = 0.1


def formula_target(text: str, target: str | None) -> str:
    left, tilde, _ = text.partition("~")
    named = left.strip().removeprefix("`").removesuffix("`") if tilde else ""
    if named and target is not None and named != target:
        raise InputError(
            f"The formula's target is {quote(named)} and --target is {quote(target)}. Give one."
        )
    if not named and target is None:
        raise InputError("The formula has no target. Put it on the left, as in 'y ~ a + b'.")
    return named or str(target)


class Formula:
    """The right side of a formula, and the table's columns that it names."""

    def __init__(self, text: str, table: Table, reserved: list[str]) -> None:
        others = [name for name in table.columns if name not in reserved]
        with _explained():
            self.terms = formulaic.Formula.from_spec(
                _from_r(text.partition("~")[2] if "~" in text else text),
                context={"__formulaic_variables_available__": others},
            )
            required = set(self.terms.required_variables)
        if not isinstance(self.terms, formulaic.SimpleFormula):
            raise InputError("The formula must have one ~ and no |, as in 'y ~ a * b + log(c)'.")
        factors = [factor for term in self.terms for factor in term.factors]
        code = " ".join(each.expr for each in factors if each.eval_method.value == "python")
        # formulaic does not list the arguments of transforms such as center().
        required |= {name for name in map("".join, re.findall(_NAME, code)) if name in others}
        called = set(re.findall(r"(\w+)\(", code)) - set(others)
        if "offset" in called:
            raise InputError("Take offset() out of the formula, and give its column as --offset.")
        self.columns = {name: table.find(name) for name in sorted(required - called)}
        for name in set(self.columns.values()).intersection(reserved):
            raise InputError(
                f"Column {quote(name)} is the target, trials, weight, offset or cluster, so it "
                "cannot be on the right of the formula too."
            )
        named = map("".join, re.findall(_AS_LEVELS, code))
        self._categorical = [self.columns[name] for name in named if name in self.columns]
        outside = set(map("".join, re.findall(_NAME, re.sub(_AS_LEVELS, "", code))))
        outside |= {each.expr for each in factors}
        self.used_both_ways = {self.columns[name] for name in outside & self.columns.keys()}
        self.used_both_ways &= set(self._categorical)

    def column_options(self, table: Table, given: ColumnOptions) -> ColumnOptions:
        if given.features is not None or given.ignore:
            raise InputError("A formula chooses the columns. Leave out --features and --ignore.")
        features, categorical = list(self.columns.values()), self._categorical
        for name in (*given.categorical, *given.numeric):
            if (column := table.find(name)) not in features:
                raise InputError(
                    f"Column {quote(column)} is given a kind, but the formula does not use it. "
                    "Add it to the formula, or take it out of --categorical and --numeric."
                )
        return replace(given, features=features, categorical=[*given.categorical, *categorical])


class FormulaCoding:
    def __init__(self, formula: Formula, variables: Variables, cells: Cells) -> None:
        self.variables, self._columns = variables, formula.columns
        for column in variables.columns:
            if column.name in formula.columns.values() and column.kind == "ignored":
                raise InputError(
                    f"The formula cannot use {quote(column.name)} ({column.reason}). Take it out."
                )
        if variables.pairs is not None:
            raise InputError("A formula needs named columns, which a LIBSVM file does not have.")
        by_name = {column.name: column for column in variables.levels}
        for name in formula.used_both_ways:
            if all(re.fullmatch(r"-?[0-9.]+", key) for key in by_name[name].keys):
                raise InputError(
                    f"The formula has {quote(name)} both inside and outside C(). Put C() around "
                    "each, or use a copy of the column for its numbers."
                )
        self._levels = {
            name: by_name[column] for name, column in formula.columns.items() if column in by_name
        }
        check_size(sum(map(self._least_width, formula.terms)), 2)
        with _explained():
            self._spec = formula.terms.get_model_matrix(
                self._frame(cells), context=_FUNCTIONS, output="numpy", na_action="ignore"
            ).model_spec
        owned = {term: np.array(at, int) for term, at in self._spec.term_indices.items()}
        constant = [at for term in owned if term.degree == 0 for at in owned[term]]
        self.intercept = bool(constant)
        self._kept = np.setdiff1d(np.arange(len(self._spec.column_names)), constant)
        self.names = [self._tidy(self._spec.column_names[at]) for at in self._kept]
        self.order: Integers = np.arange(len(self.names))
        self.groups: dict[str, Integers] = {
            self._tidy(str(term)): np.searchsorted(self._kept, owned[term])
            for term in owned
            if self._is_tested(term, len(owned[term]))
        }
        self.effect_names = [
            effect
            for name in variables.inputs
            for effect in (by_name[name].terms[1:] if name in by_name else [name])
        ]

    def encode(self, cells: Cells, table: Table) -> Terms:
        matrix = self._matrix(cells)
        for row, term in np.argwhere(~np.isfinite(matrix))[:1]:
            raise InputError(
                f"The term {quote(self.names[term])} is {matrix[row, term]} in "
                f"{table.name_row(row)}. Change the formula, or remove such rows."
            )
        return as_terms(matrix)

    def effects(self, fitted: Fitted) -> Iterator[tuple[list[str], Effects]]:
        """For each variable and not each term, since one variable moves all of its terms."""
        cells = fitted.cells
        for at, name in enumerate(self.variables.number_names):
            try:
                yield [name], self._slope(fitted, at)
            except InputError:  # The formula makes levels of it, and a moved value is none of them.
                yield [name], self._mean(fitted, self._matrix(cells), np.nan)
        for at, column in enumerate(self.variables.levels):
            means = []
            for level in range(len(column.keys)):
                codes = [*cells.codes]
                codes[at] = np.full(len(codes[at]), level)
                means.append(self._mean(fitted, self._matrix(replace(cells, codes=codes))))
            for name, mean in zip(column.terms[1:], means[1:], strict=True):
                yield [name], mean - means[0]

    def _slope(self, fitted: Fitted, at: int) -> Effects:
        cells = fitted.cells
        values, matrices = cells.numbers[:, at], []
        step = _STEP * values.std()
        # Splines and logarithms are known to exist only over the data's range.
        ends = np.clip([values + step, values - step], values.min(), values.max())
        for end in ends:
            numbers = cells.numbers.copy()
            numbers[:, at] = end
            matrices.append(self._matrix(replace(cells, numbers=numbers)))
        gaps = ends[0] - ends[1]
        factors = fitted.outcomes.per_label(1 / np.where(gaps > 0, gaps, np.nan))
        upper, lower = matrices
        effects = self._mean(fitted, upper, factors) - self._mean(fitted, lower, factors)
        moves = np.abs(upper - lower).max(axis=0)
        if not moves.any() or not (moves <= _JUMP * np.ptp(upper, axis=0)).all():
            effects.values[:] = np.nan
        return effects

    def _mean(self, fitted: Fitted, matrix: Floats, factors: Floats | float = 1.0) -> Effects:
        terms = fitted.outcomes.spread(as_terms(matrix))
        return mean_probabilities(fitted.estimate, fitted.sample, terms, factors)

    def _matrix(self, cells: Cells) -> Floats:
        with _explained():
            matrix = self._spec.get_model_matrix(self._frame(cells), context=_FUNCTIONS)
            return np.ascontiguousarray(np.asarray(matrix, dtype=np.float64)[:, self._kept])

    def _frame(self, cells: Cells) -> Any:
        values = dict(zip(self.variables.number_names, cells.numbers.T, strict=True))
        for column, codes in zip(self.variables.levels, cells.codes, strict=True):
            values[column.name] = pd.Categorical.from_codes(codes, _categories(column))
        named = {name: values[column] for name, column in self._columns.items()}
        return pd.DataFrame(named, index=pd.RangeIndex(len(cells.numbers)))

    def _level_columns(self, term: Any) -> list[LevelColumn]:
        names = (re.sub(r"^C\(`?(.*?)`?[,)].*", r"\1", factor.expr) for factor in term.factors)
        return [self._levels[name] for name in names if name in self._levels]

    def _least_width(self, term: Any) -> int:
        return math.prod(len(column.keys) - 1 for column in self._level_columns(term))

    def _is_tested(self, term: Any, width: int) -> bool:
        """A term within an interaction is not: its test would depend on the reference levels."""
        if any(set(term.factors) < set(other.factors) for other in self._spec.terms):
            return False
        return width > 1 or bool(self._level_columns(term))

    def _tidy(self, term: str) -> str:
        """`rank=2` for `C(rank)[T.2]`, as without a formula."""
        for name, column in self._levels.items():
            escaped = re.escape(name)
            factor = rf"(?:^|(?<=:))(?:{escaped}|`{escaped}`|C\({escaped}\)|C\(`{escaped}`\))"
            levels = "|".join(re.escape(str(level)) for level in _categories(column))
            plain = column.name.replace("\\", r"\\")
            term = re.sub(rf"{factor}\[(?:T\.)?({levels})\](?=:|$)", rf"{plain}=\g<1>", term)
            term = re.sub(rf"{factor}(?=:|$)", plain, term)
        return term


def _from_r(text: str) -> str:
    """R's own spellings of powers and levels. Quoted text stays as it is."""
    spellings = r"""(`[^`]*`|'[^']*'|"[^"]*")|(\^)|(?<![\w.])(?:as\.)?factor\("""
    return re.sub(spellings, lambda found: found[1] or ("**" if found[2] else "C("), text)


def _categories(column: LevelColumn) -> list[Any]:
    """Whole numbers stay numbers, so that a formula can name them as such."""
    whole = all(re.fullmatch("-?[0-9]{1,18}", key) for key in column.keys)
    return [int(key) for key in column.keys] if whole else list(column.spellings)


@contextmanager
def _explained() -> Iterator[None]:
    """A formula holds the user's own expressions, which can raise anything."""
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)
            # formulaic would treat a level that it has not seen as the reference level.
            warnings.simplefilter("error", formulaic.errors.DataMismatchWarning)
            yield
    except MemoryError:
        raise
    except Exception as error:
        reason = re.sub(r"\x1b\[[0-9;]*m", "", str(error)).partition("\n")[0][:300].rstrip(".")
        raise InputError(
            f"The formula cannot be used: {reason}. Write it as in 'y ~ a * b + log(c) + C(d)', "
            "with `backticks` around a name that has spaces or signs."
        ) from None
