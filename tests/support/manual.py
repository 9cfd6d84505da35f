"""Follows a page of the manual as a reader would."""

import os
import re
import subprocess

from conftest import BINARY, ROOT

# For commands that name simrun as users do.
ENVIRONMENT = os.environ | {"PATH": f"{BINARY.parent}{os.pathsep}{os.environ['PATH']}"}


def blocks(page):
    """Each code block's language and text, and the file that the sentence before it names."""
    pattern = r"(?:Save this as\s`([^`]+)`:\n\n)?^```(\w+)\n(.*?)^```"
    found = re.findall(pattern, (ROOT / page).read_text(), re.M | re.S)
    return [(language, text, name) for name, language, text in found]


def links(page):
    """The path and the anchor of each link in a page's prose, except those to the web."""
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.S)
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose)
    return [((page.parent / name).resolve() if name else page, anchor) for name, anchor in found]


def code(page, language):
    return [text for its_language, text, _ in blocks(page) if its_language == language]


def shell(commands, folder):
    """Returns what the commands wrote to standard error."""
    done = subprocess.run(
        ["sh", "-ec", commands], cwd=folder, env=ENVIRONMENT, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{commands}\n{done.stdout}{done.stderr}"
    return done.stderr
