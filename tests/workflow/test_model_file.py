import hashlib
import pickle
import struct

import numpy as np
import pytest

from logitkit import InputError
from logitkit.workflow import model_file
from logitkit.workflow.atomic import replacing

DOCUMENT = {"name": "é\n", "parts": [{"a": np.arange(6.0).reshape(2, 3).T}, np.arange(3)]}


def sealed(text, arrays=b"", version=1):
    """A file built from the specification alone."""
    body = b"\x89LOGITKIT\r\n\n" + struct.pack("<IQQ", version, len(text), len(arrays))
    body += text + arrays
    return body + hashlib.sha256(body).digest()


@pytest.fixture
def path(tmp_path):
    model_file.write(tmp_path / "m.logit", DOCUMENT)
    return tmp_path / "m.logit"


def test_values_and_arrays_come_back(path):
    np.testing.assert_equal(model_file.read(path), DOCUMENT)


def test_every_truncation_is_named(path):
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match="truncated"):
            model_file.read(path)


def test_every_changed_byte_is_noticed(path):
    whole = path.read_bytes()
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 16]) + whole[place + 1 :])
        with pytest.raises(InputError, match=r"m\.logit"):
            model_file.read(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pickle.dumps(DOCUMENT), "not a logitkit model"),
        (b"a,b\n1,2\n", "not a logitkit model"),
        (sealed(b"{}", version=2), "newer logitkit.*Upgrade"),
        (sealed(b"{}")[:16] + struct.pack("<QQ", 2**60, 0), "limit"),
        (sealed(b"{}") + b"more", "padded"),
        (sealed(b"[" * 100_000), "damaged"),
        (sealed(b'{"$array":["float64",[1000000,1000000],0]}', bytes(8)), "damaged"),
        (sealed(b'{"$array":["object",[1],0]}', bytes(8)), "damaged"),
        (sealed(b'[{"$array":["uint8",[8],0]},{"$array":["uint8",[8],0]}]', bytes(8)), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_refused_with_the_cause(path, content, message):
    path.write_bytes(content)
    with pytest.raises(InputError, match=message):
        model_file.read(path)


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(path, failure):
    def write_half():
        with replacing(path) as stream:
            stream.write(b"half")
            raise failure

    before = path.read_bytes()
    with pytest.raises((KeyboardInterrupt, InputError)):
        write_half()
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_replacing_keeps_permissions_and_follows_links(path):
    path.chmod(0o600)
    link = path.with_name("link")
    link.symlink_to(path)
    with replacing(link) as stream:
        stream.write(b"new")
    assert link.is_symlink()
    assert path.read_bytes() == b"new"
    assert path.stat().st_mode & 0o777 == 0o600
