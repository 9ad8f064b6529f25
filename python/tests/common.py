# SPDX-License-Identifier: Apache-2.0
"""What the tests share: frames with a known motion, and a way to run a fresh interpreter."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
SHAPE = (72, 96)
SHIFT = (2, -1)


def frame(index, shape=SHAPE, colour=False):
    """A texture that moves by SHIFT from one index to the next. Its colour channels all differ."""
    y, x = np.mgrid[:shape[0], :shape[1]]
    x, y = x - index * SHIFT[0], y - index * SHIFT[1]
    planes = []
    for seed in range(3 if colour else 1):
        waves = np.random.default_rng(seed).uniform(-1, 1, (12, 3)) * (0.45, 0.45, np.pi)
        planes.append(128 + 17 * sum(np.sin(u * x + v * y + phase) for u, v, phase in waves))
    return np.clip(np.stack(planes, -1) if colour else planes[0], 0, 255).astype(np.uint8)


def clip(length, **options):
    return np.stack([frame(index, **options) for index in range(length)])


def assert_moves(flow, vector=SHIFT, tolerance=0.25):
    assert flow.dtype == np.float32 and flow.shape[-1] == len(vector)
    assert np.median(np.linalg.norm(flow - vector, axis=-1)) < tolerance


def assert_same(actual, expected):
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert np.array_equal(actual, expected)


def lacking(feature):
    """Skips the test, unless XFLOW_EXPECT lists the feature as one that must be there."""
    assert feature not in os.environ.get("XFLOW_EXPECT", "").split(","), f"there is no {feature}"
    pytest.skip(f"there is no {feature}")


def run(*arguments, status=0, cwd=None, **variables):
    """Runs Python, which can import this module, and returns all that it printed."""
    search_path = os.pathsep.join(filter(None, [str(Path(__file__).parent), str(ROOT / "samples/python"),
                                                os.environ.get("PYTHONPATH")]))
    result = subprocess.run([sys.executable, "-B", *arguments], cwd=cwd, text=True, timeout=300,
                            env=dict(os.environ, PYTHONPATH=search_path, **variables),
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert result.returncode == status, result.stdout
    return result.stdout


def run_code(code, **options):
    return run("-c", textwrap.dedent(code), **options)
