"""The model file: a JSON document and its arrays, with a version and a checksum.

docs/model-format.md specifies it. Nothing in it is compressed or executable.
"""

import hashlib
import json
import math
import struct
from pathlib import Path
from typing import Any

import numpy as np

from logitkit.arrays import Array
from logitkit.errors import InputError
from logitkit.workflow.atomic import replacing

VERSION = 1
MOST_BYTES = 8 * 2**30

_MAGIC = b"\x89LOGITKIT\r\n\n"
# The magic, the format's version, and the lengths in bytes of the document and of the arrays.
_HEADER = struct.Struct("<12sIQQ")
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_ARRAY_KEY = "$array"
_ARRAY_TYPES = ("float64", "float32", "int64", "int32", "uint32", "uint8")


def write(path: Path, document: dict[str, Any]) -> None:
    """Save JSON values and NumPy arrays, nested in any way."""
    arrays = bytearray()

    def set_aside(array: Array) -> dict[str, Any]:
        start = len(arrays)
        arrays.extend(array.astype(_stored_type(array.dtype.name), copy=False).tobytes())
        return {_ARRAY_KEY: [array.dtype.name, array.shape, start]}

    text = json.dumps(document, default=set_aside, allow_nan=False, separators=(",", ":")).encode()
    if len(text) + len(arrays) > MOST_BYTES:
        raise InputError(f"The model exceeds the limit of {MOST_BYTES >> 30} GiB for a model file.")
    checksum = hashlib.sha256()
    with replacing(path) as stream:
        for part in (_HEADER.pack(_MAGIC, VERSION, len(text), len(arrays)), text, arrays):
            checksum.update(part)
            stream.write(part)
        stream.write(checksum.digest())


def read(path: Path) -> Any:
    """The document that `write` saved."""
    text, arrays = _verified_parts(path)
    used = 0

    def restore(value: dict[str, Any]) -> Any:
        nonlocal used
        # A column may have this name too. Its entry is its kind, as text.
        if not isinstance(value.get(_ARRAY_KEY), list):
            return value
        type_name, shape, start = value[_ARRAY_KEY]
        # Arrays lie end to end, so a small file cannot name the same bytes a million times.
        if start != used or len(shape) > 2 or not all(type(n) is int and n >= 0 for n in shape):
            raise ValueError("an array is out of place")
        array = np.frombuffer(arrays, _stored_type(type_name), math.prod(shape), start)
        used += array.nbytes
        return array.reshape(shape).astype(type_name)

    try:
        return json.loads(text, object_hook=restore)
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise damaged(path, str(error)) from error


def damaged(path: Path, cause: str) -> InputError:
    return InputError(f"{path} is damaged ({cause}). Copy it again, or fit the model again.")


def _verified_parts(path: Path) -> tuple[bytes, bytes]:
    try:
        with path.open("rb") as stream:
            header = stream.read(_HEADER.size)
            text_length, arrays_length = _lengths(path, header)
            text, arrays = stream.read(text_length), stream.read(arrays_length)
            stated_checksum = stream.read()
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror or error}.") from error
    checksum = hashlib.sha256(header)
    checksum.update(text)
    checksum.update(arrays)
    if checksum.digest() != stated_checksum:
        raise damaged(path, "its checksum does not match")
    return text, arrays


def _lengths(path: Path, header: bytes) -> tuple[int, int]:
    """Check all that the header claims, before anything is read on its word."""
    if not _MAGIC.startswith(header[: len(_MAGIC)]):
        raise InputError(
            f"{path} is not a logitkit model. Give a file that was saved by "
            "`logitkit fit --model` or `Model.save`."
        )
    size = path.stat().st_size
    if len(header) < _HEADER.size:
        raise damaged(path, f"it is truncated to {size} bytes")
    _, version, text_length, arrays_length = _HEADER.unpack(header)
    if version > VERSION:
        raise InputError(
            f"{path} was saved by a newer logitkit, in format {version}; this one reads formats "
            f"up to {VERSION}. Upgrade logitkit to read it."
        )
    if text_length + arrays_length > MOST_BYTES:
        raise damaged(path, f"it claims more than the limit of {MOST_BYTES >> 30} GiB")
    expected = _HEADER.size + text_length + arrays_length + _CHECKSUM_BYTES
    if size != expected:
        change = "truncated" if size < expected else "padded"
        raise damaged(path, f"it is {change} to {size:,} bytes from {expected:,}")
    return text_length, arrays_length


def _stored_type(name: str) -> np.dtype[Any]:
    if name not in _ARRAY_TYPES:
        raise TypeError(f"a model file holds no arrays of {name}")
    return np.dtype(name).newbyteorder("<")
