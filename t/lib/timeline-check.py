#!/usr/bin/env python3
"""timeline-check.py FILE.svg EXPRESSION...: fails unless each is true of the picture.

Places are read back as a reader would: seconds from the axis, and the part of the
height of the nodes' panel.
"""

import re
import sys
from types import SimpleNamespace
from xml.etree import ElementTree

root = ElementTree.parse(sys.argv[1]).getroot()
for element in root.iter():
    element.tag = element.tag.removeprefix("{http://www.w3.org/2000/svg}")


def number(element, key):
    return float(element.get(key))


def seconds(x):
    tick = root.findall("g[@id='axis']/text")[1]
    count, unit = re.fullmatch(r"([\d.]+)(m?s)", tick.text).groups()
    step = float(count) / (1000 if unit == "ms" else 1)
    return (x - left) / (number(tick, "x") - left) * step


def bar(group, rect):
    x, y = number(rect, "x"), number(rect, "y") - number(panel, "y")
    title = group.find("title").text
    return SimpleNamespace(
        name=re.match(r"\S+ (.*): ", title)[1],
        title=title,
        outcome=group.get("class").removeprefix("wait ").split()[0],
        start=seconds(x),
        end=seconds(x + number(rect, "width")),
        place=tuple(
            round(edge / number(panel, "height") * 16) / 16
            for edge in (y, y + number(rect, "height"))
        ),
    )


def named(items, name):
    return sorted((b for b in items if b.name == name), key=lambda b: b.start)


def near(a, b):
    """Within three pixels."""
    return abs(a - b) <= seconds(left + 3)


panel = root.find("rect[@class='panel']")
left = number(panel, "x")
bars = [bar(g, r) for g in root.findall("g[@id='runs']/g") for r in g.findall("rect")]
waits = [
    bar(g, g.find("rect")) for g in root.findall("g") if "wait" in g.get("class", "")
]
names = {
    "bars": bars,
    "waits": waits,
    "runs": lambda name: named(bars, name),
    "wait": lambda name: named(waits, name)[0],
    "near": near,
    "end": seconds(left + number(panel, "width")),
    "legend": [text.text for text in root.findall("g[@id='legend']/text")],
    "texts": [text.text for text in root.iter("text")],
    "tags": {element.tag for element in root.iter()},
    "cells": {path.get("class") for path in root.findall("g[@class='cells']/path")},
}
for expression in sys.argv[2:]:
    if not eval(expression, names):
        sys.exit(f"not true: {expression}\n{names['legend']}\n{bars[:20]}\n{waits}")
