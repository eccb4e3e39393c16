"""Logistic regression that is right by default, and fast."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from logitkit.errors import InputError, LogitkitWarning
    from logitkit.estimators.cross_validation import LogisticRegressionCV
    from logitkit.estimators.logistic import LogisticRegression
    from logitkit.estimators.path import RegularizationPath, regularization_path
    from logitkit.estimators.text_vectorizer import TextVectorizer
    from logitkit.export.onnx import to_onnx
    from logitkit.export.sql import to_sql
    from logitkit.workflow.fitting import fit
    from logitkit.workflow.infer.result import Inference
    from logitkit.workflow.infer.running import infer
    from logitkit.workflow.model import Model, load

# Names load on first use, so that `logitkit --help` imports nothing heavy and the command
# never pays for scikit-learn.
_HOMES = {
    "Inference": "workflow.infer.result",
    "InputError": "errors",
    "LogisticRegression": "estimators.logistic",
    "LogisticRegressionCV": "estimators.cross_validation",
    "LogitkitWarning": "errors",
    "Model": "workflow.model",
    "RegularizationPath": "estimators.path",
    "TextVectorizer": "estimators.text_vectorizer",
    "fit": "workflow.fitting",
    "infer": "workflow.infer.running",
    "load": "workflow.model",
    "regularization_path": "estimators.path",
    "to_onnx": "export.onnx",
    "to_sql": "export.sql",
}

__all__ = [
    "Inference",
    "InputError",
    "LogisticRegression",
    "LogisticRegressionCV",
    "LogitkitWarning",
    "Model",
    "RegularizationPath",
    "TextVectorizer",
    "fit",
    "infer",
    "load",
    "regularization_path",
    "to_onnx",
    "to_sql",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'logitkit' has no attribute {name!r}")
    return getattr(import_module(f"logitkit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
