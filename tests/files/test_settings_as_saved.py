import re

import pytest

from flipwatch.errors import InputError
from flipwatch.files.settings import Strict, load_settings


class Sample(Strict):
    name: str
    size: int = 1


def load(tmp_path, content):
    path = tmp_path / "settings.yaml"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return load_settings(path, Sample)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_settings_saved_on_windows(tmp_path, encoding):
    assert load(tmp_path, "name: |\r\n  café\r\n  two\r\n".encode(encoding)).name == "café\ntwo\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name: a\n\tsize: 2", "not tabs"),
        ("size: 2\nname:\xa0a\nother: 1", "no-break space"),
        ('name: "C:\\users"', "single quotes"),
        ("name: a\nsize:", "line 2: size: this key has no value"),
        ("name: a\nsize: !!int many", "a value cannot be read"),
        ("size: 2\nname: a\x07", "line 2: YAML cannot hold a control character"),
        ("name: " + "[" * 600, "nested too deeply"),
    ],
)
def test_a_typing_fault_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load(tmp_path, content)


def test_text_lost_to_a_comment_is_pointed_out(tmp_path, caplog):
    load(tmp_path, "name: You are our #1 helper\nsize: 2  # fine")
    [warning] = caplog.messages
    assert "line 1: '#1 helper' is read as a comment" in warning
