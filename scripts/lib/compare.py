# SPDX-License-Identifier: Apache-2.0
"""Runs two builds of opencv_perf_xflow in turns, and names each row that the new one runs over 5% slower."""

import argparse
import statistics
import subprocess
import sys
from collections import defaultdict
from typing import Callable

from tables import format_table, read_tables

TOLERANCE = 1.05

# A row is named as its benchmark is, such as dis_fast_1920x1080_CPU.
Times = dict[str, float]
Run = Callable[[list[str]], Times]  # Takes patterns of rows.
Turns = dict[str, list[tuple[float, float]]]  # Each row's old and new times.


def read_times(output: str) -> Times:
    return {f"{row}_{title.split()[1].rstrip(',')}": float(cells["xflow, ms"])
            for title, table in read_tables(output).items() if title.startswith("Speed: ")
            for row, cells in table.items() if cells.get("xflow, ms")}


def runner(program: str) -> Run:
    def run(patterns: list[str]) -> Times:
        tests = ":".join(f"*/Speed.Time/{pattern}{backend}_xflow"
                         for pattern in patterns for backend in ("", "_CPU", "_OpenCL"))
        done = subprocess.run([program, f"--gtest_filter={tests}"], capture_output=True, text=True)
        if done.returncode != 0:
            raise ValueError(f"{program} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        return read_times(done.stdout)

    return run


def ratio(turns: list[tuple[float, float]]) -> float:
    return statistics.median(new / old for old, new in turns)


def measure(old: Run, new: Run, pattern: str, count: int) -> Turns:
    """A first pass finds the rows. Each then takes its own turns, so that both meet the same load."""
    rows = [old([pattern]).keys(), new([pattern]).keys()]
    if gone := sorted(rows[0] - rows[1]):
        raise ValueError(f"the new build lacks {', '.join(gone)}; leave them out with --rows")
    for row in sorted(rows[1] - rows[0]):
        print(f"only in the new build: {row}", file=sys.stderr)
    turns: Turns = defaultdict(list)
    for row in sorted(rows[0] & rows[1]):
        # A row that looks slower gets three times the turns, as noise is the likelier cause.
        while len(turns[row]) < count or (len(turns[row]) < 3 * count and ratio(turns[row]) > TOLERANCE):
            order = -1 if len(turns[row]) % 2 else 1
            before, after = [run([row])[row] for run in (old, new)[::order]][::order]
            turns[row].append((before, after))
        print(f"{row}: {ratio(turns[row]):.2f}", file=sys.stderr)
    if not turns:
        raise ValueError(f"no row of both builds matches '{pattern}'")
    return turns


def slower_rows(turns: Turns) -> list[str]:
    return [row for row, times in turns.items() if ratio(times) > TOLERANCE]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old")
    parser.add_argument("new")
    parser.add_argument("--rows", default="*", help="a pattern, such as 'dis_*_CPU'")
    parser.add_argument("--turns", type=int, default=4, help="the least that a row takes")
    parser.add_argument("--check-options", action="store_true", help="only that, and run nothing")
    arguments = parser.parse_args()
    if arguments.turns < 1:
        parser.error("--turns must be at least 1")
    if arguments.check_options:
        return
    try:
        turns = measure(runner(arguments.old), runner(arguments.new), arguments.rows, arguments.turns)
    except (OSError, ValueError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")
    print(format_table({row: {"old, ms": f"{statistics.median(old for old, _ in times):.4g}",
                              "new, ms": f"{statistics.median(new for _, new in times):.4g}",
                              "new over old": f"{ratio(times):.2f}", "turns": str(len(times))}
                        for row, times in turns.items()}))
    slower = slower_rows(turns)
    print("\n".join(f"Slower: {row}" for row in slower) or "No row is more than 5% slower.")
    sys.exit(1 if slower else 0)


if __name__ == "__main__":
    main()
