# SPDX-License-Identifier: Apache-2.0
"""Replaces the tables of a Markdown page, by heading, with those in saved runs of opencv_perf_xflow."""

import argparse
import re
import sys
from pathlib import Path

Table = dict[str, dict[str, str]]  # By row, then by column.

# A third-level heading, and the table that follows it, if one does.
SECTION = re.compile(r"^### (.+)\n(?:\n((?:\|.*\n)+))?", re.MULTILINE)


def split_row(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip()[1:-1].split("|")]


def parse_table(title: str, text: str) -> Table:
    lines = [split_row(line) for line in text.splitlines()]
    if len(lines) < 3 or any(len(cells) != len(lines[0]) for cells in lines):
        raise ValueError(f"the table '{title}' is cut short or has uneven rows")
    return {cells[0]: dict(zip(lines[0][1:], cells[1:])) for cells in lines[2:]}


def read_tables(*texts: str) -> dict[str, Table]:
    """Tables of one title are merged cell by cell, and the last filled cell wins."""
    tables: dict[str, Table] = {}
    for text in texts:
        for title, body in SECTION.findall(text.rstrip("\n") + "\n"):
            if not body:
                continue
            for row, cells in parse_table(title, body).items():
                merged = tables.setdefault(title, {}).setdefault(row, {})
                merged.update({column: cell or merged.get(column, "") for column, cell in cells.items()})
    return tables


def format_table(table: Table) -> str:
    columns = list(dict.fromkeys(column for cells in table.values() for column in cells))
    lines = ["| | " + " | ".join(columns) + " |", "|---|" + "--:|" * len(columns)]
    for row, cells in table.items():
        lines.append("| " + " | ".join([row, *(cells.get(column, "") for column in columns)]) + " |")
    return "\n".join(lines) + "\n"


def replace_tables(page: str, tables: dict[str, Table]) -> tuple[str, list[str]]:
    """Returns the new page, and notes on whatever was not simply replaced."""
    old = read_tables(page)
    titles = [title for title, _ in SECTION.findall(page)]
    notes = [f"left out, as the page has no such heading: {title}" for title in tables if title not in titles]

    def replace(section: re.Match[str]) -> str:
        title = section[1]
        if title not in tables:
            notes.append(f"not in the runs, so left as it was: {title}")
            return section[0]
        lost = [row for row, cells in old.get(title, {}).items()
                if any(cell and not tables[title].get(row, {}).get(column) for column, cell in cells.items())]
        if lost:
            notes.append(f"'{title}' lost figures in: {'; '.join(lost)}")
        return f"### {title}\n\n{format_table(tables[title])}"

    return SECTION.sub(replace, page), notes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("runs", type=Path, nargs="+")
    arguments = parser.parse_args()
    try:
        runs = [path.read_text(errors="replace") for path in arguments.runs]
        for path, run in zip(arguments.runs, runs):
            if not read_tables(run):
                raise ValueError(f"{path} holds no tables")
        page, notes = replace_tables(arguments.page.read_text(), read_tables(*runs))
        arguments.page.write_text(page)
    except (OSError, ValueError) as error:
        sys.exit(f"{parser.prog}: {error}")
    for note in notes:
        print(note, file=sys.stderr)


if __name__ == "__main__":
    main()
