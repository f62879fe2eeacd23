#!/usr/bin/python3
"""Print the relative links of Markdown pages that lead nowhere, and fail if any do."""

import re
import sys
from pathlib import Path


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


broken = [
    f"{page}: {link}"
    for page in map(Path, sys.argv[1:])
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    if "://" not in link and not resolves(page, link)
]
print(*broken, sep="\n")
sys.exit(bool(broken))
