# SPDX-License-Identifier: Apache-2.0
"""What the tests of cv2.xflow share."""

import os
import tempfile
from pathlib import Path

import cv2 as cv
import numpy as np
from tests_common import NewOpenCVTests

ROOT = Path(__file__).resolve().parents[3]
SHAPE = (96, 128)
SHIFT = (2, -1)


def frame(index):
    """A texture that moves by SHIFT from one index to the next."""
    noise = np.random.default_rng(1).random((SHAPE[0] + 128, SHAPE[1] + 128), np.float32)
    texture = cv.normalize(cv.GaussianBlur(noise, (0, 0), 2), None, 0, 255, cv.NORM_MINMAX, cv.CV_8U)
    x, y = 64 - index * SHIFT[0], 64 - index * SHIFT[1]
    return texture[y:y + SHAPE[0], x:x + SHAPE[1]].copy()


def uniform(vector):
    return np.full(SHAPE + (len(vector),), vector, np.float32)


class XflowTest(NewOpenCVTests):
    def setUp(self):
        super().setUp()
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def path(self, name):
        return str(self.folder / name)

    def need_opencl(self):
        if cv.ocl.useOpenCL():
            return
        self.assertIn(os.environ.get("OPENCV_OPENCL_DEVICE"), (None, "disabled"), "that device is not there")
        self.skipTest("no OpenCL device")

    def assert_field(self, field, vector, tolerance=0.2):
        self.assertEqual((field.shape, field.dtype), (SHAPE + (len(vector),), np.float32))
        self.assertLess(np.median(np.linalg.norm(field - vector, axis=2)), tolerance)
