"""Reads a page, as it is written or as a browser has it."""

import os
import re
import subprocess
from html.parser import HTMLParser

from support.host import PATIENCE


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.ids, self.links, self.text = set(), [], [], ""
        self.feed(re.sub("<style>.*?</style>", "", html, flags=re.S))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.ids += [value for name, value in attributes if name == "id"]
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data

    def check(self):
        assert not self.tags & {"script", "img", "link", "iframe"}
        assert len(self.ids) == len(set(self.ids))
        assert set(self.links) <= {"#" + name for name in self.ids}
        assert "compliant" not in self.text.lower()


def chromium(path, profile, *flags):
    command = ["chromium", "--headless", f"--user-data-dir={profile}", *flags]
    command += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    command += ["--no-sandbox"] * (os.getuid() == 0)
    return subprocess.run(
        [*command, path.as_uri()], capture_output=True, text=True, timeout=PATIENCE, check=True
    ).stdout
