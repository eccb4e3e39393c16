"""Logistic regression that is right by default, and fast."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from logitkit.errors import InputError, LogitkitWarning
    from logitkit.estimators.logistic import LogisticRegression
    from logitkit.estimators.text_vectorizer import TextVectorizer
    from logitkit.workflow.fitting import fit
    from logitkit.workflow.model import Model, load

# Names load on first use, so that `logitkit --help` imports nothing heavy and the command
# never pays for scikit-learn.
_HOMES = {
    "InputError": "errors",
    "LogisticRegression": "estimators.logistic",
    "LogitkitWarning": "errors",
    "Model": "workflow.model",
    "TextVectorizer": "estimators.text_vectorizer",
    "fit": "workflow.fitting",
    "load": "workflow.model",
}

__all__ = [
    "InputError",
    "LogisticRegression",
    "LogitkitWarning",
    "Model",
    "TextVectorizer",
    "fit",
    "load",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'logitkit' has no attribute {name!r}")
    return getattr(import_module(f"logitkit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
