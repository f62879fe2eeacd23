#!/usr/bin/python3
"""Draws the benchmark's results as SVG: each row's speed beside its reference.

usage: chart.py <bench.tsv >bench.svg
"""

import math
import sys
from html import escape

LEFT, WIDTH, TOP, STEP = 330, 470, 62, 26
LOW, HIGH = 0.1, 2000
INK, FAINT, MET, MISSED = "#1f2328", "#d0d7de", "#0072b2", "#d55e00"


def x_of(speed: float) -> float:
    speed = min(max(speed, LOW), HIGH)
    return round(LEFT + WIDTH * math.log(speed / LOW, HIGH / LOW), 1)


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def tick(x: float, y: float) -> str:
    return f'<path d="M{x} {y - 9}v18" stroke="{INK}" stroke-width="2"/>'


def ring(x: float, y: float) -> str:
    return f'<circle cx="{x}" cy="{y}" r="5" fill="none" stroke="{INK}"/>'


def dot(x: float, y: float, colour: str = MET) -> str:
    return f'<circle cx="{x}" cy="{y}" r="5" fill="{colour}"/>'


def draw_row(line: str, y: float) -> list[str]:
    name, kind, *numbers = line.rstrip("\n").split("\t")
    speed, target, aim = (float(n) ** (1 if kind == "rate" else -1) for n in numbers)
    colour = MET if speed >= target else MISSED
    return [
        text(LEFT - 12, y + 4, name, "end"),
        f'<path d="M{x_of(1)} {y}H{x_of(speed)}" stroke="{colour}" stroke-width="3"/>',
        dot(x_of(speed), y, colour),
        tick(x_of(target), y),
        ring(x_of(aim), y),
        text(LEFT + WIDTH + 54, y + 4, f"{speed:.{2 if speed < 10 else 0}f}×", "end"),
    ]


def main() -> None:
    lines = sys.stdin.readlines()
    bottom = TOP + STEP * len(lines) - STEP // 2
    parts = [
        text(16, 26, "Speed beside the reference: further right is faster"),
        *(dot(500, 22), text(510, 26, "measured")),
        *(tick(610, 22), text(618, 26, "must reach")),
        *(ring(720, 22), text(730, 26, "aim")),
    ]
    for speed in (0.1, 1, 10, 100, 1000):
        colour = INK if speed == 1 else FAINT
        parts += [
            f'<path d="M{x_of(speed)} {TOP - 16}V{bottom}" stroke="{colour}"/>',
            text(x_of(speed), bottom + 18, f"{speed}×", "middle"),
        ]
    for index, line in enumerate(lines):
        parts += draw_row(line, TOP + STEP * index)
    print(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 70}"'
        f' height="{bottom + 32}" font-family="sans-serif" font-size="13"'
        f' fill="{INK}">',
        '<rect width="100%" height="100%" fill="white"/>',
        *parts,
        "</svg>",
        sep="\n",
    )


main()
