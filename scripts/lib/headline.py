# SPDX-License-Identifier: Apache-2.0
# Debian's matplotlib has no type stubs.
# mypy: disable-error-code="import"
"""Puts the main speed-ups in the table that leads a page, and plots them."""

import argparse
from pathlib import Path

from matplotlib.figure import Figure

from plot import PANELS, use_plain_style
from tables import Table, read_tables, replace_tables

TITLE = "At a glance"
DIS = ("`cv::DISOpticalFlow`", "Its preset; less error on average", "None")
TVL1 = ("`cv::optflow`", "The same settings", "None")

# A label, its row of the speed tables, the peer, how the work compares, and the transfers that both count.
ROWS = [
    ("DIS ultrafast", "dis_ultrafast_1920x1080", *DIS),
    ("DIS fast", "dis_fast_1920x1080", *DIS),
    ("DIS medium", "dis_medium_1920x1080", *DIS),
    ("TV-L1 classic", "tvl1_classic_1920x1080", *TVL1),
    ("TV-L1 denseflow, 341x256", "tvl1_denseflow_341x256", *TVL1),
    ("Farneback", "farneback_1920x1080", "`calcOpticalFlowFarneback`", "The same", "None"),
    ("Lucas-Kanade, 2000 points", "lucas_kanade_1920x1080", "`calcOpticalFlowPyrLK`", "The same", "Points"),
    ("2000 corners", "corners_1920x1080", "`goodFeaturesToTrack`", "The same", "Points"),
    ("SURF", "surf_1920x1080", "`xfeatures2d::SURF`", "Its threshold; another descriptor", "Points"),
    ("Matching, 8192x8192", "nearest_two_8192x8192", "`cv::BFMatcher`", "The same", "Matches"),
]

# The same for peers that are harder to beat, which have tables of their own, with a row for each of PANELS.
HARDER = [
    ("TV-L1 denseflow against CUDA", "TV-L1 denseflow against the CUDA code, measured separately",
     ["341x256", ""], "`cv::cuda`, in another run", "The same settings, 341x256", "None"),
    ("Matching against BLAS", "The matcher against a matrix product",
     ["PyTorch, NVIDIA H100 80GB HBM3", "NumPy, CPU"], "PyTorch's or NumPy's product",
     "The peer is not exact", "Matches"),
]


def headline(tables: dict[str, Table]) -> Table:
    def row_of(times: list[dict[str, str]], peer: str, work: str, transfers: str) -> dict[str, str]:
        cells = {panel.title: f"{time['xflow, ms']} ms, {time['ratio']}" if time.get("ratio") else ""
                 for panel, time in zip(PANELS, times)}
        return {**cells, "Against": peer, "Work": work, "GPU transfers": transfers}

    table = {label: row_of([tables[panel.speeds].get(row, {}) for panel in PANELS], *rest)
             for label, row, *rest in ROWS}
    for label, title, rows, peer, work, transfers in HARDER:
        table[label] = row_of([tables[title].get(row, {}) for row in rows], peer, work, transfers)
    return table


def draw(table: Table, path: Path) -> None:
    use_plain_style()
    figure = Figure(figsize=(10, 4), dpi=72, facecolor="white")
    figure.subplots_adjust(left=0.23, right=0.985, bottom=0.14, top=0.91, wspace=0.06)
    for axes, panel in zip(figure.subplots(1, len(PANELS), sharey=True), PANELS):
        ratios = [cells[panel.title].split(", ")[-1] for cells in table.values()]
        bars = axes.barh(list(table), [float(ratio[:-1] or 0) for ratio in ratios], color="#0062a8")
        axes.bar_label(bars, ratios, padding=3)
        axes.set(xlabel="Times as fast as the peer, on the same hardware", ylim=(len(table) - 0.5, -0.5))
        axes.set_title(panel.title, fontweight="bold")
        axes.margins(x=0.15)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("picture", type=Path)
    parser.add_argument("pages", type=Path, nargs="+")
    arguments = parser.parse_args()
    table = headline(read_tables(arguments.tables.read_text()))
    draw(table, arguments.picture)
    for page in arguments.pages:
        page.write_text(replace_tables(page.read_text(), {TITLE: table})[0])


if __name__ == "__main__":
    main()
