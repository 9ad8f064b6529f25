# SPDX-License-Identifier: Apache-2.0
# Debian's matplotlib has no type stubs.
# mypy: disable-error-code="import"
"""Draws the pictures of the reference pages, by running the xflow program on the scenes of scenes.py."""

import argparse
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.image import imread, imsave
from numpy.typing import NDArray

from scenes import HEIGHT, WIDTH, Layer, Scene, disc, objects, plaid, texture

Array = NDArray[Any]


@dataclass(frozen=True)
class Stage:
    """A stage of DIS, shown by turning it off in a preset."""

    name: str
    scene: Scene
    preset: str
    off: str
    error_scale: float = 0  # If set, the picture shows errors up to this, as they are too small for colours.
    common: tuple[str, ...] = ()  # Settings of both runs.


STAGES = [
    Stage("propagation", objects(16), "medium", "useSpatialPropagation=0"),
    Stage("refinement", objects(3, noise=4), "fast", "variationalRefinementIterations=0"),
    Stage("oversampling", Scene([Layer(texture(4, 4, 20), 1.4 + 0.7j)]), "fast", "useOversampling=0", 0.4),
    Stage("antialiasing", Scene([Layer(texture(5, 2.2, 9), 3 + 1j, 1.02)]), "medium", "useAntialiasing=0", 2),
    Stage("still-preference", Scene([Layer(plaid(14.2), 0.9 + 0.6j)]), "fast", "useStillPreference=0", 10),
    Stage("contrast", objects(16, exposure=0.2), "best", "useContrastNormalization=0"),
    Stage("far-matching", objects(80), "medium", "farMatchingScale=-1"),
    Stage("wide-search", objects(50), "best", "useWideSearch=0", common=("farMatchingScale=-1",)),
    Stage("edge-snapping", objects(6), "best", "useEdgeSnapping=0", 2),
    Stage("consistency", objects(25), "best", "useConsistencyCheck=0"),
    Stage("filling", Scene([Layer(texture(6), 0, 1.15), Layer(texture(7), 45, outline=disc(-30, 50))]),
          "best", "useModelFilling=0", 5),
    Stage("smoothing", objects(4, noise=6), "best", "smoothingPasses=0", 0.4, ("useDominantMotion=0",)),
    Stage("dominant-motion", objects(4, noise=6), "best", "useDominantMotion=0", 0.4),
]


class Program:
    """Runs xflow in a folder of its own."""

    def __init__(self, path: Path, folder: Path) -> None:
        self.path, self.folder = path, folder

    def run(self, *arguments: str) -> None:
        subprocess.run([self.path, *arguments], cwd=self.folder, check=True)

    def flow(self, scene: Scene, preset: str, *options: str) -> Array:
        for name, frame in zip("ab", scene.frames()):
            imsave(self.folder / f"{name}.png", np.dstack([frame] * 3))
        self.run("flow", "a.png", "b.png", "-o", "flow.npy", "--backend=cpu", "--preset", preset, *options)
        return np.array(np.load(self.folder / "flow.npy"))

    def colours(self, flow: Array, max_length: float) -> Array:
        np.save(self.folder / "painted.npy", flow)
        self.run("convert", "painted.npy", "--color", "painted.png", "--max-length", str(max_length))
        return np.array(imread(self.folder / "painted.png"))


def lengths(flow: Array) -> Array:
    return np.array(np.hypot(flow[..., 0], flow[..., 1]))


def save_strip(path: Path, scene: Scene, panels: dict[str, Array], error_scale: float) -> None:
    """The first frame, and then the panels by their titles. One of a single channel is an error."""
    figure = Figure(figsize=(10, 1.95), dpi=100, layout="constrained")
    frame = {"First frame": np.dstack([scene.frames()[0]] * 3)}
    for axes, (title, image) in zip(figure.subplots(1, len(panels) + 1), (frame | panels).items()):
        shown = axes.imshow(image, cmap="inferno", vmin=0, vmax=error_scale or None)
        axes.set_title(title, fontsize=10)
        axes.set(xticks=[], yticks=[])
    if error_scale:
        figure.colorbar(shown, ax=axes, label="pixels", shrink=0.9)
    figure.savefig(path, pil_kwargs={"quality": 82, "optimize": True})


def draw_stage(program: Program, stage: Stage, path: Path) -> None:
    truth = stage.scene.flow()
    longest = 1.1 * float(lengths(truth).max())
    panels = {"True flow": program.colours(truth, longest)}
    for title, settings in (("Without", (*stage.common, stage.off)), ("With", stage.common)):
        flow = program.flow(stage.scene, stage.preset, *(f"--set={setting}" for setting in settings))
        error = lengths(flow - truth)
        panels[f"{title}: error {error.mean():.3f} px"] = (
            error if stage.error_scale else program.colours(flow, longest))
    save_strip(path, stage.scene, panels, stage.error_scale)


def draw_error_estimate(program: Program, path: Path) -> None:
    scene = objects(12)
    scene.layers.insert(1, Layer(texture(0, contrast=0), 3j, outline=disc(60 - 65j, 45)))
    flow = program.flow(scene, "medium", "--error", "error.npy")
    save_strip(path, scene, {"Flow": program.colours(flow, 14), "True error": lengths(flow - scene.flow()),
                             "Expected error": np.load(program.folder / "error.npy")}, 3)


def draw_tracks(program: Program, path: Path) -> None:
    frames = objects(4).frames(21)
    (program.folder / "clip").mkdir()
    for number, frame in enumerate(frames):
        imsave(program.folder / "clip" / f"{number}.png", np.dstack([frame] * 3))
    program.run("track", "clip", "-o", "tracks.csv", "--max-points=200", "--set=minDistance=14",
                "--backend=cpu")
    numbers, ids, x, y = np.loadtxt(program.folder / "tracks.csv", delimiter=",", skiprows=1).T
    figure = Figure(figsize=(10, 2.5), dpi=100, layout="constrained")
    for axes, number in zip(figure.subplots(1, 3), (0, 10, 20)):
        axes.imshow(frames[number], cmap="gray", vmin=0, vmax=400)
        for track in ids[numbers == number]:
            trail = (ids == track) & (numbers <= number)
            colour = "yellow" if numbers[trail][0] == 0 else "deepskyblue"
            axes.plot(x[trail], y[trail], "-o", color=colour, markevery=[-1], markersize=2, linewidth=0.7)
        axes.set_title(f"Frame {number}" + (": later points are blue" if number else ""), fontsize=10)
        axes.set(xticks=[], yticks=[], xlim=(0, WIDTH - 1), ylim=(HEIGHT - 1, 0))
    figure.savefig(path, pil_kwargs={"quality": 82, "optimize": True})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("pictures", type=Path)
    arguments = parser.parse_args()
    arguments.pictures.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        program = Program(arguments.program.resolve(), Path(folder))
        for stage in STAGES:
            draw_stage(program, stage, arguments.pictures / f"dis-{stage.name}.jpg")
        draw_error_estimate(program, arguments.pictures / "error-estimate.jpg")
        draw_tracks(program, arguments.pictures / "tracking.jpg")


if __name__ == "__main__":
    main()
