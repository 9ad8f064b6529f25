# SPDX-License-Identifier: Apache-2.0
"""Frames for the manual's pictures. They are drawn from formulas, so their true flow is exact."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

WIDTH, HEIGHT = 384, 256

# A position or a vector is x + iy, and positions count from the centre of the frame.
Points = NDArray[np.complex128]
# These give each point a grey level, and whether it is inside. NumPy leaves the types of both open.
Paint = Callable[[Points], Any]
Outline = Callable[[Points], Any]
# This gives each point its vector.
Motion = Callable[[Points], Any]

PIXELS: Points = np.arange(WIDTH) - WIDTH / 2 + 1j * (np.arange(HEIGHT)[:, None] - HEIGHT / 2)


def texture(seed: int, shortest: float = 5, longest: float = 120, grey: float = 128,
            contrast: float = 35) -> Paint:
    """Random waves with lengths in this range."""
    rng = np.random.default_rng(seed)
    waves = 2 * np.pi * np.exp(2j * np.pi * rng.random(200)) / np.geomspace(shortest, longest, 200)
    phases = rng.uniform(0, 2 * np.pi, 200)
    return lambda at: grey + contrast / 10 * np.sin((at[..., None] * waves).real + phases).sum(axis=-1)


def plaid(period: float) -> Paint:
    return lambda at: 128 + 50 * (np.sin(2 * np.pi * at.real / period) + np.sin(2 * np.pi * at.imag / period))


def disc(centre: complex, radius: float) -> Outline:
    return lambda at: np.abs(at - centre) < radius


def box(centre: complex, width: float, height: float) -> Outline:
    return lambda at: (np.abs((at - centre).real) < width / 2) & (np.abs((at - centre).imag) < height / 2)


@dataclass(frozen=True)
class Layer:
    """Its point p moves to `scale * p + shift`. A complex scale turns it as well."""

    paint: Paint
    shift: complex = 0
    scale: complex = 1
    outline: Outline = box(0, np.inf, np.inf)


@dataclass(frozen=True)
class Scene:
    layers: list[Layer]  # From the back to the front.
    noise: float = 0.5
    exposure: float = 1  # Of the second frame.

    def frames(self, count: int = 2) -> list[NDArray[np.uint8]]:
        images = np.zeros((count, HEIGHT, WIDTH))
        for layer in self.layers:
            at = PIXELS
            for image in images:
                np.copyto(image, layer.paint(at), where=layer.outline(at))
                at = (at - layer.shift) / layer.scale
        images[1:] *= self.exposure
        images += np.random.default_rng(0).normal(0, self.noise, images.shape)
        return list(images.round().clip(0, 255).astype(np.uint8))

    def flow(self) -> NDArray[np.float32]:
        vectors = np.zeros_like(PIXELS)
        for layer in self.layers:
            np.copyto(vectors, (layer.scale - 1) * PIXELS + layer.shift, where=layer.outline(PIXELS))
        return np.dstack([vectors.real, vectors.imag]).astype(np.float32)


def objects(speed: float, noise: float = 0.5, exposure: float = 1) -> Scene:
    """A disc and a box in front of a background that turns a little."""
    return Scene([Layer(texture(1), 1.5 - 1j, 1 + 0.01j),
                  Layer(texture(2, grey=175), speed * (1 + 0.3j), outline=disc(-100 - 30j, 34)),
                  Layer(texture(3, grey=80), speed * (-0.5 - 0.6j), outline=box(95 + 55j, 80, 60))],
                 noise, exposure)


def vortex(centre: complex, speed: float, radius: float) -> Motion:
    """Lamb and Oseen's, which is fastest at about this radius. A positive speed is clockwise."""
    def motion(at: Points) -> Any:
        squared = np.abs(at - centre) ** 2 + 1e-9
        return -1j * (at - centre) * speed / 0.638 * radius * np.expm1(-squared / radius**2) / squared
    return motion


def turbulence(seed: int, shortest: float) -> Motion:
    """Waves of shear of every length from `shortest` up, the longer ones stronger."""
    rng = np.random.default_rng(seed)
    lengths, across = np.geomspace(shortest, WIDTH, 60), np.exp(2j * np.pi * rng.random(60))
    phases, sizes = rng.uniform(0, 2 * np.pi, 60), 0.016j * across * lengths**0.6
    return lambda at: np.sin(2 * np.pi * (at[..., None] / across).real / lengths + phases) @ sizes


@dataclass(frozen=True)
class Particles:
    """Tracers in a fluid, as particle image velocimetry sees them."""

    motion: Motion
    density: float = 0.05  # To a pixel.
    diameter: float = 3  # At 1/e² of the peak.
    noise: float = 2
    lost: float = 0.05  # The share that leaves the sheet of light, and is replaced by others.
    seed: int = 0

    def frames(self) -> list[NDArray[np.uint8]]:
        rng = np.random.default_rng(self.seed)
        count = int(self.density * (WIDTH + 60) * (HEIGHT + 60))
        x, y = rng.uniform(-0.5, 0.5, (2, 2, count))
        start, others = (WIDTH + 60) * x + 1j * (HEIGHT + 60) * y
        end = np.where(rng.random(count) < self.lost, others, start + self.motion(start))
        brightness = rng.uniform(60, 200, count)

        def profile(pixels: Any, centres: Any) -> Any:
            return np.exp(-8 * ((pixels[:, None] - centres) / self.diameter) ** 2)

        images = [profile(PIXELS[:, 0].imag, at.imag) * brightness @ profile(PIXELS[0].real, at.real).T
                  for at in (start, end)]
        noisy = rng.normal(10, self.noise, np.shape(images)) + images
        return list(noisy.round().clip(0, 255).astype(np.uint8))

    def flow(self) -> NDArray[np.float32]:
        vectors = self.motion(PIXELS)
        return np.dstack([vectors.real, vectors.imag]).astype(np.float32)
