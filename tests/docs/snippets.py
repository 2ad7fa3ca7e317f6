"""The code in the manual's pages."""

import re
import subprocess
from typing import NamedTuple

from tests.docs.rebuild import ROOT

PAGES = {str(path.relative_to(ROOT)): path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
CODE = re.compile(
    r"^```(?P<language>\w*)\n(?P<block>.*?)^```|`(?P<inline>(python -m [\w.]+|make study) [^`]+)`",
    re.DOTALL | re.MULTILINE,
)


class Snippet(NamedTuple):
    language: str  # empty for commands
    text: str

    @property
    def file(self):
        """The name that its first line gives it, if any."""
        named = re.match(r"# (\S+\.\w+)\n", self.text)
        return named and named[1]

    @property
    def commands(self):
        lines = (line.strip() for line in self.text.replace("\\\n", " ").splitlines())
        return [line for line in lines if line and not line.startswith("#")]


def snippets_of(page):
    """Its blocks, and the commands within its sentences, in the order of reading."""
    found = CODE.finditer(PAGES[page].read_text(encoding="utf-8"))
    return [Snippet(each["language"] or "", each["block"] or each["inline"].replace("\n", " ")) for each in found]


def words_of(command):
    """As a shell reads it, in the current folder."""
    assert not re.search(r"[;&|<>`$]", command.partition(" #")[0]), f"the shell would run a part of {command}"
    printed = subprocess.run(["bash", "-c", rf"printf '%s\0' {command}"], capture_output=True, text=True, check=True)
    return printed.stdout.split("\0")[:-1]
