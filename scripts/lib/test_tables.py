# SPDX-License-Identifier: Apache-2.0
"""Tests of the scripts that read the benchmarks' tables."""

import tempfile
import unittest
from pathlib import Path

import compare
import headline
import plot
from tables import Table, read_tables, replace_tables

BENCHMARKS = Path(__file__).resolve().parents[2] / "doc" / "benchmark-tables.md"


def section(title: str, *rows: str) -> str:
    return f"### {title}\n\n| | a | b |\n|---|--:|--:|\n" + "".join(f"| {row} |\n" for row in rows)


class Tables(unittest.TestCase):
    def test_the_last_filled_cell_wins(self) -> None:
        tables = read_tables("[ RUN ]\n" + section("T", "x | 1 | 2"), section("T", "x | 3 | ", "y | 4 | 5"))
        self.assertEqual(tables, {"T": {"x": {"a": "3", "b": "2"}, "y": {"a": "4", "b": "5"}}})

    def test_only_tables_under_the_runs_headings_change(self) -> None:
        kept, new = section("Kept", "x | 1 | 2"), section("Old", "y | 3 | 4")
        empty = section("Empty", "z | 5 | 6")
        page, notes = replace_tables(f"Text\n\n{section('Old', 'x | 1 | 2')}\nMore\n\n### Empty\n\n{kept}",
                                     read_tables(new, empty, section("Unknown", "x | 7 | 8")))
        self.assertEqual(page, f"Text\n\n{new}\nMore\n\n{empty}\n{kept}")
        self.assertRegex("\n".join(notes), r"^left out.*Unknown\n'Old' lost figures in: x\n.*Kept$")

    def test_a_cut_table_is_refused(self) -> None:
        with self.assertRaisesRegex(ValueError, "'T' is cut short"):
            read_tables(section("T", "x | 1 | 2") + "| y | 3")

    def test_the_page_is_its_own_fixed_point(self) -> None:
        page = BENCHMARKS.read_text()
        self.assertEqual(replace_tables(page, read_tables(page))[0], page)


class Plot(unittest.TestCase):
    def test_points_join_times_and_errors(self) -> None:
        panel = plot.PANELS[1]
        errors: Table = {"set/a": {"fast, CPU": "1", "fast, OpenCV": "2"},
                         "set/b": {"fast, CPU": "4", "fast, OpenCV": "8"},
                         "Middlebury mean": {"fast, CPU": "99", "fast, OpenCV": "99"}}
        speeds: Table = {"dis_fast_1024x436": {"xflow, ms": "3", "peer, ms": "30"},
                         "dis_fast_1920x1080": {"xflow, ms": "99", "peer, ms": "99"}}
        points, missing = plot.read_points({plot.DIS: errors, panel.speeds: speeds}, panel)
        self.assertEqual([(p.maker, p.label, p.milliseconds, round(p.error, 9)) for p in points],
                         [(plot.OURS, "DIS fast", 3, 2), (plot.OPENCV, "DIS fast", 30, 4)])
        self.assertEqual(len(missing), len(plot.sources("CPU")) - 2)

    def test_the_picture_of_the_page_names_every_point(self) -> None:
        tables = read_tables(BENCHMARKS.read_text())
        panels = {panel: plot.read_points(tables, panel)[0] for panel in plot.PANELS}
        with tempfile.TemporaryDirectory() as folder:
            plot.draw(panels, Path(folder, "plot.svg"))
            picture = Path(folder, "plot.svg").read_text()
        labels = [point.label for points in panels.values() for point in points]
        for label in labels:
            self.assertEqual(picture.count(f">{label}<"), labels.count(label), label)

    def test_the_leading_tables_follow_the_figures(self) -> None:
        expected = headline.headline(read_tables(BENCHMARKS.read_text()))
        for page in (BENCHMARKS.with_name("benchmarks.md"), BENCHMARKS.parents[1] / "README.md"):
            self.assertEqual(read_tables(page.read_text())[headline.TITLE], expected, page)


class Compare(unittest.TestCase):
    def test_rows_are_named_as_their_benchmarks(self) -> None:
        body = "\n\n| | xflow, ms |\n|---|--:|\n| a_9x9 | 1.5 |\n"
        output = "".join(f"### {title}{body}" for title in ("Speed: OpenCL, GPU", "Speed: CPU, 2", "Floors"))
        self.assertEqual(compare.read_times(output), {"a_9x9_OpenCL": 1.5, "a_9x9_CPU": 1.5})

    def test_only_a_row_that_stays_slower_is_named(self) -> None:
        order = []

        def build(name: str, times: dict[str, list[float]]) -> compare.Run:
            def run(patterns: list[str]) -> compare.Times:
                order.append(name)
                rows = list(times) if patterns == ["*"] else patterns
                return {row: times[row].pop(0) if len(times[row]) > 1 else times[row][0] for row in rows}
            return run

        old = build("old", {"near": [100], "noisy": [100], "slow": [100]})
        new = build("new", {"near": [104], "noisy": [100, 150, 100], "slow": [106]})
        self.assertEqual(compare.slower_rows(compare.measure(old, new, "*", 2)), ["slow"])
        self.assertEqual(order[2:6], ["old", "new", "new", "old"])
        with self.assertRaisesRegex(ValueError, "no row"):
            compare.measure(lambda _: {}, lambda _: {}, "x", 1)
        with self.assertRaisesRegex(ValueError, "lacks gone"):
            compare.measure(lambda _: {"gone": 1}, lambda _: {}, "*", 1)


if __name__ == "__main__":
    unittest.main()
