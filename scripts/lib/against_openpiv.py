# SPDX-License-Identifier: Apache-2.0
# These packages have no type stubs, and are not needed to check this file.
# mypy: disable-error-code="import"
"""Prints a table of DIS precise's error beside OpenPIV's. It needs `pip install openpiv`."""

import argparse
import dataclasses
import itertools
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from imageio.v3 import imwrite
from numpy.typing import NDArray
from openpiv import windef
from scipy.interpolate import RectBivariateSpline

from scenes import Layer, Particles, Scene, texture, turbulence, vortex

Array = NDArray[Any]

INNER = np.s_[24:-24, 24:-24]
SEEDS = 3


def cases(seed: int) -> dict[str, Particles | Scene]:
    eddies = Particles(turbulence(seed, 28), 0.08, seed=seed)
    return {
        "vortex": Particles(vortex(0, 5, 45), seed=seed),
        "sparse and fast": Particles(lambda at: 11.3 - 6.4j + 0 * at, 0.008, lost=0.1, seed=seed),
        "turbulence": eddies,
        "fine turbulence": dataclasses.replace(eddies, motion=turbulence(seed, 12)),
        "turbulence, particles of 1.5 px": dataclasses.replace(eddies, diameter=1.5),
        "turbulence, noisy and lossy": dataclasses.replace(eddies, density=0.03, noise=15, lost=0.3),
        "speckle, 2% strain, darker": Scene([Layer(texture(seed, 4, 20), scale=1.02)], 1.5, 0.86),
        "speckle, 0.1 px": Scene([Layer(texture(seed, 4, 20), 0.08 - 0.05j)], 1.5)}


def openpiv(a: Array, b: Array, windows: tuple[int, ...], deformation: str) -> Array:
    """Its vectors, interpolated to every pixel."""
    settings = windef.PIVSettings(windowsizes=windows, overlap=tuple(side // 2 for side in windows),
                                  num_iterations=len(windows), deformation_method=deformation)
    x, y, u, v, _ = windef.simple_multipass(a.astype(float), b.astype(float), settings)
    # It gives y upwards.
    rows, columns = np.sort(y[:, 0]) - 0.5, x[0] - 0.5
    return np.dstack([RectBivariateSpline(rows, columns, part)(*map(np.arange, a.shape)) for part in (u, -v)])


def xflow(program: Path, a: Array, b: Array, preset: str) -> Array:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        imwrite(folder / "a.png", a)
        imwrite(folder / "b.png", b)
        subprocess.run([program, "flow", "a.png", "b.png", "-o", "flow.npy", "--preset", preset], cwd=folder,
                       check=True, capture_output=True)
        return np.array(np.load(folder / "flow.npy"))


def errors(program: Path, case: Particles | Scene) -> list[float]:
    """Of DIS best, of DIS precise, and of OpenPIV in each of its ways."""
    (a, b), truth = case.frames(), case.flow()
    ways = itertools.product([(64, 32, 32), (64, 32, 16, 16)], ["symmetric", "second image"])
    flows = [xflow(program, a, b, preset) for preset in ("best", "precise")]
    flows += [openpiv(a, b, *way) for way in ways]
    return [float(np.linalg.norm(flow - truth, axis=2)[INNER].mean()) for flow in flows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    program = parser.parse_args().program.resolve()
    print("### End-point error on particles and speckle, pixels\n")
    print("| | DIS best | DIS precise | OpenPIV | precise / OpenPIV |\n|---|--:|--:|--:|--:|")
    ratios = []
    for name in cases(0):
        best, precise, *peers = np.mean([errors(program, cases(seed)[name]) for seed in range(SEEDS)], axis=0)
        ratios.append(precise / min(peers))
        print(f"| {name} | {best:.4f} | {precise:.4f} | {min(peers):.4f} | {ratios[-1]:.2f} |")
    print(f"| geometric mean | | | | {np.exp(np.log(ratios).mean()):.2f} |")


if __name__ == "__main__":
    main()
