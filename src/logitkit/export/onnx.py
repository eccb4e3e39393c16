"""A model as an ONNX file. The onnx package is optional, so it is imported only when needed."""

from importlib.util import find_spec

from logitkit.errors import InputError
from logitkit.export.parts import take_apart
from logitkit.workflow.model import Model

# A file may have 2 GB.
_MOST_COEFFICIENTS = 100_000_000


def to_onnx(model: Model) -> bytes:
    """The content of an ONNX file, which `onnxruntime.InferenceSession` also takes as it is.

    Each column is an input of one value a row: float64 with NaN for missing, or a string with ""
    for missing. The outputs are `prediction` and `probabilities`. A row with a cell that cannot
    be read exactly gets "" and NaN.
    """
    parts = take_apart(model, "ONNX")
    if model.slopes.size > _MOST_COEFFICIENTS:
        raise InputError(
            f"The model has {model.slopes.size:,} coefficients, and an ONNX file may have "
            f"{_MOST_COEFFICIENTS:,}. Fit on fewer columns or classes."
        )
    if find_spec("onnx") is None:
        raise InputError("Export to ONNX needs the onnx package: pip install onnx")
    from logitkit.export.onnx_model import serialise

    return serialise(parts)
