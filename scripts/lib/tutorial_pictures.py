# SPDX-License-Identifier: Apache-2.0
# Debian's matplotlib has no type stubs.
# mypy: disable-error-code="import"
"""Draws the pictures of the README and the tutorials, by running the samples on drawn scenes."""

import argparse
import shutil
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.image import imread, imsave

from pictures import Array, Program, lengths, save_strip
from scenes import HEIGHT, PIXELS, WIDTH, Layer, Outline, Particles, box, disc, objects, texture, vortex

FOCAL_LENGTH = 330


def save_panels(path: Path, height: float, panels: dict[str, Array], **style: Any) -> None:
    """Side by side. Those of one channel share a colour bar, whose label is in `style`."""
    label = style.pop("label", None)
    figure = Figure(figsize=(10, height), dpi=100, layout="constrained")
    widths = [image.shape[1] / image.shape[0] for image in panels.values()]
    for axes, (title, image) in zip(figure.subplots(1, len(panels), width_ratios=widths), panels.items()):
        shown = axes.imshow(image, **style)
        axes.set_title(title, fontsize=10)
        axes.set(xticks=[], yticks=[])
    if label:
        figure.colorbar(shown, ax=axes, label=label, shrink=0.9)
    figure.savefig(path, pil_kwargs={"quality": 85, "optimize": True})


def run_sample(program: Program, name: str, *arguments: str) -> None:
    subprocess.run([program.path.with_name(f"example_xflow_{name}"), *arguments], cwd=program.folder,
                   check=True)


def ffmpeg(program: Program, *arguments: str) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-y", *arguments], cwd=program.folder, check=True)


def save_video(program: Program, name: str, frames: list[Array]) -> None:
    for number, frame in enumerate(frames):
        imsave(program.folder / f"{name}{number}.png", frame)
    ffmpeg(program, "-i", f"{name}%d.png", "-c:v", "mpeg4", "-q:v", "1", f"{name}.mp4")


def hills(height: float, wavelength: float) -> Outline:
    return lambda at: at.imag > height + 14 * np.sin(at.real / wavelength) + 5 * np.sin(at.real / 17 + 1)


def countryside(count: int, views: Any = None) -> list[Array]:
    """A windmill and a balloon, seen from a moving train. `views` has the points that each frame shows."""
    hub, turn = 70 - 25j, np.exp(0.07j)

    def sails(at: Any) -> Any:
        is_on_blade = np.cos(4 * np.angle(at - hub) - 2.8) > 0.55
        return is_on_blade & disc(hub, 88)(at) | disc(hub, 14)(at)

    tinted = [(Layer(texture(1, 8, 200, 205, 14), -0.5), (0.62, 0.82, 1.15)),
              (Layer(texture(2, grey=190), 3.5 - 4j, outline=disc(-105 - 60j, 32)), (1.25, 0.4, 0.3)),
              (Layer(texture(3, contrast=18), -2, outline=hills(35, 55)), (0.7, 1.05, 0.75)),
              (Layer(texture(4, grey=130), outline=box(hub + 70j, 34, 140)), (1.1, 0.8, 0.6)),
              (Layer(texture(5, grey=210, contrast=25), hub * (1 - turn), turn, sails), (1.1, 1.05, 0.9)),
              (Layer(texture(6, 3, 40), -5.5, outline=hills(92, 38)), (0.95, 1.15, 0.4))]
    images = np.zeros((count, HEIGHT, WIDTH, 3))
    for layer, tint in tinted:
        for time, image in enumerate(images):
            at = PIXELS if views is None else views[time]
            for _ in range(time):
                at = (at - layer.shift) / layer.scale
            is_inside = layer.outline(at)
            image[is_inside] = layer.paint(at[is_inside])[:, None] * np.array(tint)
    return list(images.round().clip(0, 255).astype(np.uint8))


def draw_first_flow(program: Program, folder: Path) -> None:
    first, second = countryside(2)
    imsave(program.folder / "a.png", first)
    imsave(program.folder / "b.png", second)
    program.run("flow", "a.png", "b.png", "-o", "best.flo", "--preset=best", "--backend=cpu",
                "--color=best.png", "--max-length=6.5")
    save_panels(folder / "frames-and-flow.jpg", 2.5,
                {"First frame": first, "Second frame": second,
                 "Their flow, by DIS best": imread(program.folder / "best.png")})
    run_sample(program, "dense_flow", "a.png", "b.png")
    program.run("convert", "flow.flo", "--color=key.png", "--key", "--max-length=7")
    program.run("convert", "flow.flo", "--arrows=arrows.png", "--arrow-spacing=16")
    save_panels(folder / "first-flow.jpg", 3.0, {"As colours": imread(program.folder / "key.png"),
                                                 "As arrows": imread(program.folder / "arrows.png")})


def draw_data_set(program: Program, folder: Path) -> None:
    frames = countryside(3) + [np.dstack([frame] * 3) for frame in objects(6).frames()]
    save_video(program, "clip", frames)
    save_panels(folder / "data-set-frames.jpg", 1.6, {f"Frame {i}": frame for i, frame in enumerate(frames)})
    run_sample(program, "flow_data_set", "clip.mp4")
    flows = np.load(program.folder / "clip.npy")
    save_panels(folder / "data-set-flows.jpg", 2.5,
                {f"flows[{i}]": program.colours(flow, 7) for i, flow in enumerate(flows)})


def draw_global_motion(program: Program, folder: Path) -> None:
    scene = objects(6)
    scene.layers[0] = Layer(texture(1), 2 - 1j, 1.01 + 0.03j)
    flow = program.flow(scene, "medium")
    (program.folder / "pair").mkdir()
    for name in ("a.png", "b.png"):
        (program.folder / name).rename(program.folder / "pair" / name)
    program.run("video", "pair", "-o", "out", "--stats", "--preset=medium", "--backend=cpu")
    matrix = np.loadtxt(program.folder / "out/pair/stats.csv", delimiter=",", skiprows=1)[-9:].reshape(3, 3)
    pixels = np.dstack([*np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT)), np.ones((HEIGHT, WIDTH))])
    moved = pixels @ matrix.T
    camera = (moved / moved[..., 2:] - pixels)[..., :2]
    panels = {"Flow": flow, "The camera's motion": camera, "The rest": flow - camera}
    save_strip(folder / "global-motion.jpg", scene,
               {title: program.colours(panel, 10) for title, panel in panels.items()}, 0)


def draw_tracking(program: Program, folder: Path) -> None:
    draw_global_motion(program, folder)
    rng = np.random.default_rng(0)
    still = texture(1, 6, 90)
    views = [PIXELS * np.exp(0.01j * rng.normal()) + 3 * complex(*rng.normal(size=2)) for _ in range(12)]
    shaky = [np.dstack([np.where(box(0, 90, 60)(at), 230, still(at)).clip(0, 255)] * 3).astype(np.uint8)
             for at in views]
    save_video(program, "shaky", shaky)
    run_sample(program, "stabilize", "shaky.mp4")
    ffmpeg(program, "-i", "stabilized.avi", "steady%d.png")
    steady = [imread(path)[..., :3] for path in program.folder.glob("steady*.png")]
    save_video(program, "train", countryside(8))
    run_sample(program, "track_points", "train.mp4")
    save_panels(folder / "stabilising.jpg", 2.5,
                {"tracks.png": imread(program.folder / "tracks.png"),
                 "The mean of 12 shaky frames": np.mean(shaky, axis=0) / 255,
                 "The same of stabilized.avi": np.mean(steady, axis=0)})


def draw_measuring(program: Program, folder: Path) -> None:
    """Two vortices behind a rod, whose bright end does not move."""
    scene = Particles(lambda at: 2 + vortex(-20 - 45j, 3, 28)(at) + vortex(90 + 40j, -2, 16)(at))
    is_rod = disc(-130, 28)(PIXELS)
    frames = [np.dstack([np.where(is_rod, np.uint8(230), frame)] * 3) for frame in scene.frames()]
    mask = np.dstack([~is_rod * np.uint8(255)] * 3)
    inputs = {"a.png": frames[0], "b.png": frames[1], "mask.png": mask}
    for name, image in inputs.items():
        imsave(program.folder / name, image)
    save_panels(folder / "measuring-frames.jpg", 2.5, inputs)

    measure = ("flow", "a.png", "b.png", "--backend=cpu", "--mask=mask.png")
    program.run(*measure, "-o", "flow.npy", "--preset=precise", "--color=colors.png", "--key",
                "--arrows=arrows.png", "--arrow-spacing=16", "--error=error.npy")
    save_panels(folder / "measuring-flow.jpg", 3.2,
                {name: imread(program.folder / name) for name in ("arrows.png", "colors.png")})

    np.save(program.folder / "truth.npy", scene.flow())
    program.run(*measure, "-o", "best.npy", "--preset=best")
    curls = {}
    for name in ("truth", "flow", "best"):
        program.run("convert", f"{name}.npy", "--curl=curl.npy", "--radius=2")
        curls[name] = np.where(is_rod, np.nan, np.load(program.folder / "curl.npy"))
    misses = {name: np.sqrt(np.nanmean((curl - curls["truth"]) ** 2)) for name, curl in curls.items()}
    save_panels(folder / "measuring-vorticity.jpg", 2.3,
                {"True vorticity": curls["truth"], f"precise: RMS error {misses['flow']:.4f}": curls["flow"],
                 f"best: RMS error {misses['best']:.4f}": curls["best"]},
                cmap="RdBu_r", vmin=-0.2, vmax=0.2, label="per frame")

    error = np.where(is_rod, np.nan, lengths(np.load(program.folder / "flow.npy") - scene.flow()))
    errors = {"True error": error, "Expected error": np.load(program.folder / "error.npy")}
    save_panels(folder / "measuring-error.jpg", 3.2,
                {f"{title}: median {np.nanmedian(image):.3f} px": image for title, image in errors.items()},
                cmap="inferno", vmin=0, vmax=0.1, label="pixels")


def room(eye: Array, ball: Array) -> tuple[Array, Array]:
    """The image and the depth of a ball before the corner of a room. Positions are in metres."""
    rays = np.dstack([PIXELS.real / FOCAL_LENGTH, PIXELS.imag / FOCAL_LENGTH, np.ones(PIXELS.shape)])
    along, squared = rays @ (ball - eye), (rays**2).sum(axis=-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        walls = [(place - eye[axis]) / rays[..., axis] for axis, place in enumerate([-0.8, 0.55, 2.2])]
        to_ball = (along - np.sqrt(along**2 - squared * (((ball - eye) ** 2).sum() - 0.25**2))) / squared
    depths = np.nan_to_num([*walls, to_ball], nan=-1)
    depths[depths <= 0] = np.inf
    surface, depth = depths.argmin(axis=0), depths.min(axis=0)
    points = eye + depth[..., None] * rays - (surface == 3)[..., None] * ball
    grey = texture(1, grey=160, contrast=25)(150 * (points[..., 0] + 1j * points[..., 1]
                                                    + (0.5 + 0.5j) * points[..., 2]))
    tints = np.array([(0.7, 0.8, 1), (0.9, 0.7, 0.5), (1.1, 1.1, 1), (1.3, 0.5, 0.4)])
    return (grey[..., None] * tints[surface]).clip(0, 255).astype(np.uint8), depth.astype(np.float32)


def draw_scene_flow(program: Program, folder: Path) -> None:
    frames = [room(np.zeros(3), np.array([0.15, 0.1, 1.3])),
              room(np.array([0.02, 0, 0.01]), np.array([0.15, 0.07, 1.28]))]
    for time, (image, depth) in enumerate(frames):
        imsave(program.folder / f"rgb{time}.png", image)
        (program.folder / f"depth{time}.pgm").write_bytes(
            f"P5 {WIDTH} {HEIGHT} 65535\n".encode() + (1000 * depth).round().astype(">u2").tobytes())
        ffmpeg(program, "-i", f"depth{time}.pgm", f"depth{time}.png")
    camera = [str(value) for value in (FOCAL_LENGTH, FOCAL_LENGTH, WIDTH / 2, HEIGHT / 2)]
    files = ["rgb0.png", "depth0.png", "rgb1.png", "depth1.png"]
    run_sample(program, "scene_flow", *camera, "1000", *files)
    save_panels(folder / "scene-flow-frames.jpg", 2.3,
                {"First image": frames[0][0], "Second image": frames[1][0], "First depth": frames[0][1]},
                label="metres")
    motion = 1000 * np.load(program.folder / "motion.npy")
    moving = np.dstack([imread(program.folder / "moving.png")] * 3)
    axes = {name: motion[..., i] for i, name in enumerate(["X, right", "Y, down", "Z, forward"])}
    save_panels(folder / "scene-flow-motion.jpg", 1.8, {"moving.png": moving} | axes,
                cmap="RdBu_r", vmin=-35, vmax=35, label="mm")


def draw_matching(program: Program, folder: Path) -> None:
    imsave(program.folder / "a.png", countryside(1)[0])
    imsave(program.folder / "b.png", countryside(1, [PIXELS * 0.75 * np.exp(0.5j) + 30])[0])
    run_sample(program, "match_features", "a.png", "b.png")
    imsave(folder / "matched-views.jpg", imread(program.folder / "matches.png"), pil_kwargs={"quality": 85})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="xflow, with the samples beside it")
    parser.add_argument("pictures", type=Path)
    parser.add_argument("inputs", type=Path, help="each tutorial's files are left in a folder below this one")
    arguments = parser.parse_args()
    for draw in draw_first_flow, draw_data_set, draw_tracking, draw_measuring, draw_scene_flow, draw_matching:
        folder = arguments.inputs / draw.__name__.removeprefix("draw_")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        draw(Program(arguments.program.resolve(), folder), arguments.pictures)


if __name__ == "__main__":
    main()
