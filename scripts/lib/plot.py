# SPDX-License-Identifier: Apache-2.0
# Debian's matplotlib has no type stubs.
# mypy: disable-error-code="import"
"""Plots the error of the dense methods against their time, from the tables of doc/benchmark-tables.md."""

import argparse
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from tables import Table, read_tables

DIS = "End-point error of DIS, pixels"
BEST = "End-point error of DIS best, pixels"
WARPING = "End-point error of TV-L1 and Horn-Schunck, pixels"

OURS, OPENCV = "xflow", "OpenCV 4.14"
# Colour and marker. The colours stay apart for colour-blind readers.
STYLES = {OURS: ("#0062a8", "o"), OPENCV: ("#c24e00", "s")}


@dataclass(frozen=True)
class Panel:
    title: str
    speeds: str  # The table that has its times.
    size: str
    backend: str


PANELS = [
    Panel("NVIDIA H100", "Speed: OpenCL, NVIDIA H100 80GB HBM3", "1920x1080", "OpenCL"),
    Panel("Two EPYC cores", "Speed: CPU, 2 threads, AVX-512", "1024x436", "CPU"),
]


@dataclass(frozen=True)
class Source:
    """Where a point's time and its error stand. Both must be for the same settings."""

    maker: str
    label: str
    speed_row: str
    errors: str
    error_column: str


@dataclass(frozen=True)
class Point:
    maker: str
    label: str
    milliseconds: float
    error: float


def sources(backend: str) -> list[Source]:
    presets = ["ultrafast", "fast", "medium"]
    found = [
        *(Source(OURS, f"DIS {name}", f"dis_{name}", DIS, f"{name}, CPU") for name in presets),
        Source(OURS, "DIS best", "dis_best", BEST, "best, CPU"),
        Source(OURS, "TV-L1", "tvl1_default", WARPING, "TV-L1, CPU"),
        Source(OURS, "Horn-Schunck", "hs_default", WARPING, "Horn-Schunck, CPU"),
        *(Source(OPENCV, f"DIS {name}", f"dis_{name}", DIS, f"{name}, OpenCV") for name in presets),
        Source(OPENCV, "TV-L1, 6 scales", "tvl1_deep", WARPING, "OpenCV, 6 scales at 0.5"),
    ]
    if backend == "CPU":
        found.append(Source(OPENCV, "DeepFlow", "dis_best", BEST, "DeepFlow"))
    return found


def mean_error(table: Table, column: str) -> float:
    """The geometric mean over the pairs, whose rows are named by their folders."""
    return statistics.geometric_mean([float(cells[column]) for row, cells in table.items() if "/" in row])


def read_points(tables: dict[str, Table], panel: Panel) -> tuple[list[Point], list[Source]]:
    """Returns a panel's points, and the sources that the tables lack."""
    points, missing = [], []
    speeds = tables.get(panel.speeds, {})
    for source in sources(panel.backend):
        try:
            times = speeds[f"{source.speed_row}_{panel.size}"]
            time = float(times["xflow, ms" if source.maker == OURS else "peer, ms"])
            error = mean_error(tables[source.errors], source.error_column)
            points.append(Point(source.maker, source.label, time, error))
        except (KeyError, ValueError):
            missing.append(source)
    return points, missing


def add_labels(axes: Any, points: list[Point]) -> None:
    """Each label takes the first side of its point on which it covers nothing."""
    frame = axes.get_window_extent()
    centres = [axes.transData.transform((point.milliseconds, point.error)) for point in points]
    taken = [Bbox([centre, centre]).padded(5) for centre in centres]
    sides = [(8, 0, "left", "center"), (-8, 0, "right", "center"), (4, 6, "left", "bottom"),
             (-4, -6, "right", "top"), (0, -8, "center", "top"), (0, 7, "center", "bottom")]
    for point in points:
        for x, y, across, down in sides:
            label = axes.annotate(point.label, (point.milliseconds, point.error), (x, y), ha=across, va=down,
                                  textcoords="offset points", color=STYLES[point.maker][0])
            box = label.get_window_extent()
            fits = frame.contains(*box.min) and frame.contains(*box.max)
            if (fits and box.count_overlaps(taken) == 0) or (x, y) == sides[-1][:2]:
                taken.append(box)
                break
            label.remove()


def draw_panel(axes: Any, panel: Panel, points: list[Point]) -> None:
    for maker, (colour, marker) in STYLES.items():
        own = [point for point in points if point.maker == maker]
        presets = [point for point in own if point.label.startswith("DIS")]
        axes.plot([p.milliseconds for p in presets], [p.error for p in presets], color=colour, alpha=0.3)
        axes.plot([p.milliseconds for p in own], [p.error for p in own], marker, color=colour)
    times = [point.milliseconds for point in points]
    axes.set(xscale="log", xlim=(min(times) / 2, max(times) * 4), xlabel="Time for a pair, ms")
    axes.set_title(f"{panel.title}, {panel.size}", fontweight="bold")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.margins(y=0.08)
    axes.grid(color="#e8e8e8")
    axes.spines[["top", "right"]].set_visible(False)


def use_plain_style() -> None:
    # Text stays text, which keeps the file small, and the salt keeps it the same from run to run.
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "xflow", "font.size": 10,
                                "font.family": ["DejaVu Sans", "sans-serif"]})


def draw(panels: dict[Panel, list[Point]], path: Path) -> None:
    use_plain_style()
    # On its own white ground it reads the same on light and dark pages.
    figure = Figure(figsize=(10, 4.8), dpi=72, facecolor="white")
    figure.subplots_adjust(left=0.07, right=0.985, bottom=0.19, top=0.92, wspace=0.06)
    all_axes = figure.subplots(1, len(panels), sharey=True)
    for axes, (panel, points) in zip(all_axes, panels.items()):
        draw_panel(axes, panel, points)
    all_axes[0].set_ylabel("End-point error, px (geometric mean)")
    all_axes[0].text(0.02, 0.02, "↙ better", transform=all_axes[0].transAxes, color="#555555")
    keys = [Line2D([], [], color=colour, marker=marker, linestyle="", label=maker)
            for maker, (colour, marker) in STYLES.items()]
    figure.legend(handles=keys, loc="lower center", ncol=len(keys), frameon=False, handletextpad=0.2)
    figure.draw_without_rendering()
    for axes, points in zip(all_axes, panels.values()):
        add_labels(axes, points)
    figure.savefig(path, dpi=144, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("picture", type=Path, help="an .svg or .png file to write")
    arguments = parser.parse_args()
    try:
        tables = read_tables(arguments.page.read_text())
        panels = {}
        for panel in PANELS:
            panels[panel], missing = read_points(tables, panel)
            if not panels[panel]:
                raise ValueError(f"{arguments.page} has no figures for '{panel.title}'")
            for source in missing:
                print(f"not plotted, for want of figures: {panel.title}, {source.maker}, {source.label}",
                      file=sys.stderr)
        draw(panels, arguments.picture)
    except (OSError, ValueError) as error:
        sys.exit(f"{parser.prog}: {error}")


if __name__ == "__main__":
    main()
