# SPDX-License-Identifier: Apache-2.0
"""Runs clang-tidy in parallel, passing over files that were clean and have not changed since."""

import argparse
import functools
import hashlib
import json
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CONFIG = ROOT / ".clang-tidy"
# Versions before 22 also search the system's headers, which takes three times as long.
PROGRAM = "clang-tidy-22"


@functools.cache
def digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


class Tidy:
    def __init__(self, build: Path, cache: Path) -> None:
        self.build = build
        self.cache = cache
        self.version = subprocess.check_output([PROGRAM, "--version"])
        entries = json.loads((build / "compile_commands.json").read_text())
        self.commands = {Path(entry["file"]).resolve(): shlex.split(entry["command"]) for entry in entries}

    @functools.cache
    def inputs(self, source: Path) -> list[Path]:
        """Every file that compiling `source` reads; empty if that is unknown."""
        if source not in self.commands or not source.exists():
            return []
        command = self.commands[source]
        output = command.index("-o")
        command = command[:output] + command[output + 2:] + ["-M"]
        rule = subprocess.run(command, cwd=self.build, capture_output=True, text=True)
        if rule.returncode != 0:
            return []
        return [(self.build / name).resolve() for name in shlex.split(rule.stdout.replace("\\\n", " "))[1:]]

    def sources_for(self, file: Path) -> list[Path]:
        """The translation units that check `file`."""
        if file.suffix == ".cpp":
            return [file]
        ours = [source for source in self.commands if ROOT in source.parents or self.build in source.parents]
        ours.sort(key=lambda source: (self.build in source.parents, source.parent != file.parent, source))
        user = next((source for source in ours if file in self.inputs(source)), file)
        if not file.name.endswith(".simd.hpp"):
            return [user]
        # Each instruction set may take other branches.
        stem = self.build / "generated" / file.relative_to(ROOT / "src").with_suffix("").with_suffix("")
        return [user] + [source for source in ours if str(source).startswith(f"{stem}.avx")]

    def stamp(self, source: Path) -> Path | None:
        """The file that records a clean run. Its name is the same in every checkout."""
        inputs = self.inputs(source)
        if not inputs:
            return None
        command = " ".join(self.commands[source]).replace(str(self.build), "").replace(str(ROOT), "")
        key = hashlib.sha256(self.version + command.encode())
        for path in [CONFIG, Path(__file__), *inputs]:
            key.update(digest(path))
        return self.cache / key.hexdigest()

    def check(self, source: Path) -> bool:
        stamp = self.stamp(source)
        if stamp and stamp.exists():
            return True
        result = subprocess.run(
            [PROGRAM, "--quiet", f"-p={self.build}", f"--config-file={CONFIG}",
             "--extra-arg=-Wno-unknown-warning-option", "--removed-arg=-fno-weak", str(source)],
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        if result.returncode != 0:
            findings = re.sub(r"(?m)^\d+ warnings? generated\.\n", "", result.stdout)
            print(f"{source}:\n{findings}", end="", flush=True)
        elif stamp:
            stamp.touch()
        return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="the folder of compile_commands.json")
    parser.add_argument("--cache", type=Path, required=True, help="where clean runs are recorded")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("files", type=Path, nargs="+")
    args = parser.parse_args()

    args.cache.mkdir(parents=True, exist_ok=True)
    tidy = Tidy(args.build.resolve(), args.cache)
    sources = sorted({source for file in args.files for source in tidy.sources_for(file.resolve())})
    with ThreadPoolExecutor(args.jobs) as pool:
        clean = list(pool.map(tidy.check, sources))
    print(f"{sum(clean)} of {len(clean)} translation units are clean")
    return 0 if all(clean) else 1


if __name__ == "__main__":
    sys.exit(main())
