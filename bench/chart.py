#!/usr/bin/env python3
"""Draws what bench/programs.py printed, from standard input, as an SVG chart of compile time against run time."""

import math
import re
import sys
from html import escape

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 760, 460, 64, 90, 20, 52
COMPILE_TICKS = (50, 30, 20, 10, 5, 2, 1)  # As fractions of LLVM's time.
LABEL_HEIGHT = 13
ROW = re.compile(r"^(\S+) +([\d.]+)x +([\d.]+)x", re.MULTILINE)


def text(x: float, y: float, words: str, more: str = 'text-anchor="middle"') -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {more}>{escape(words)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, colour: str = "#e3e3e3") -> str:
    return f'<path d="M{x1:.0f} {y1:.0f}L{x2:.0f} {y2:.0f}" stroke="{colour}"/>'


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.0f}" cy="{y:.0f}" r="4" fill="{colour}"/>'


def draw(programs: list[tuple[str, float, float]]) -> list[str]:
    run_times = [run_time for _, _, run_time in programs] + [1]
    lowest, highest = math.floor(min(run_times) * 10), math.ceil(max(run_times) * 10 + 0.1)

    def across(speedup: float) -> float:
        return WIDTH - RIGHT - math.log(speedup, COMPILE_TICKS[0]) * (WIDTH - LEFT - RIGHT)

    def down(run_time: float) -> float:
        return TOP + (highest - run_time * 10) / (highest - lowest) * (HEIGHT - TOP - BOTTOM)

    parts = [f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>']
    for tick in COMPILE_TICKS:
        x = across(tick)
        parts += [line(x, TOP, x, HEIGHT - BOTTOM), text(x, HEIGHT - BOTTOM + 16, f"1/{tick}" if tick > 1 else "1")]
    for tenths in range(lowest, highest + 1):
        y = down(tenths / 10)
        parts += [line(LEFT, y, WIDTH - RIGHT, y), text(LEFT - 18, y + 4, f"{tenths / 10:.1f}")]
    parts.append(text(WIDTH / 2, HEIGHT - 12, "Compile time, relative to LLVM"))
    parts.append(text(-HEIGHT / 2, 18, "Run time, relative to LLVM", 'text-anchor="middle" transform="rotate(-90)"'))

    # The points crowd together, so their names stand in a column beside them.
    column, label_y = across(min(speedup for _, speedup, _ in programs)) + 40, 0.0
    for name, speedup, run_time in sorted(programs, key=lambda program: -program[2]):
        x, y = across(speedup), down(run_time)
        label_y = max(y, label_y + LABEL_HEIGHT)
        parts += [line(x, y, column - 4, label_y, "#b8cce4"), text(column, label_y + 4, name, "")]
    parts += [dot(across(speedup), down(run_time), "#1f63b5") for _, speedup, run_time in programs]
    return [*parts, dot(across(1), down(1), "#b5401f"), text(across(1) + 10, down(1) + 4, "LLVM -O2", "")]


def main() -> None:
    programs = [(name, float(speedup), float(run_time)) for name, speedup, run_time in ROW.findall(sys.stdin.read())]
    if not programs:
        sys.exit(__doc__)
    size = f'viewBox="0 0 {WIDTH} {HEIGHT}"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">')
    print(*draw(programs), "</svg>", sep="\n")


if __name__ == "__main__":
    main()
