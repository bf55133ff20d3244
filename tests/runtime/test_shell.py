import shlex
import sys

import pytest

from glyphfold.runtime.shell import command_text


def test_a_posix_shell_reads_the_words_back():
    words = ["glyphfold", "my study.h5", "$HOME", "it's", ""]
    assert shlex.split(command_text(words)) == words


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        (r"C:\data\wine.h5", r"C:\data\wine.h5"),
        ("my study.h5", '"my study.h5"'),
        ("R&D|x", '"R&D|x"'),
        ('say "é"', '"say ""é"""'),
        ("my folder\\", r'"my folder\\"'),
        ("%PATH% up", '^%"PATH"^%" up"'),
        ("", '""'),
    ],
)
def test_cmd_gets_its_own_quoting(monkeypatch, word, typed):
    monkeypatch.setattr(sys, "platform", "win32")
    assert command_text(["glyphfold", word]) == f"glyphfold {typed}"
