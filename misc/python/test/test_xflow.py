#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""What the bindings add to the library: names, conversions, outputs and errors."""

import re
from concurrent.futures import ThreadPoolExecutor

import cv2 as cv
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from xflow_common import ROOT, SHAPE, SHIFT, XflowTest, frame, uniform

xflow = cv.xflow
DENSE = (xflow.DISFlow_create, xflow.TVL1Flow_create, xflow.HornSchunckFlow_create)
ALL = DENSE + (xflow.PDSceneFlow_create, xflow.NearestMatcher_create)
CAMERA = np.array([[100, 0, 63.5], [0, 100, 47.5], [0, 0, 1]])
DEPTH = np.full(SHAPE, 2000, np.uint16)
MOTION = (SHIFT[0] * 2 / 100, SHIFT[1] * 2 / 100, 0)

# What OpenCV's generator cannot wrap, or Python has no use for.
CPP_ONLY_HEADERS = {"cuda_sharing.hpp", "devices.hpp", "npy_stack.hpp", "pending_file.hpp", "settings.hpp"}
CPP_ONLY = {"DenseFlowMethod", "listDenseFlowMethods", "DeviceCheck", "checkDevice", "DeviceError",
            "FlowProducts", "setProducts", "popProducts"}


def public_names():
    """Yields the class, or None, and the name of all that the headers declare, marked for wrapping or not."""
    for header in (ROOT / "include/opencv2/xflow").glob("*.hpp"):
        if header.name in CPP_ONLY_HEADERS:
            continue
        owner = None
        for line in re.sub(r"/\*.*?\*/|//[^\n]*", "", header.read_text(), flags=re.S).splitlines():
            if found := re.match(r"(?:class|struct) (?:CV_\w+ )?(\w+)", line):
                owner = found[1]
                yield None, owner
            elif line == "};":
                owner = None
            elif found := re.match(r"\s+([A-Z0-9_]+) =", line):
                yield None, f"{owner}_{found[1]}" if owner else found[1]
            elif found := re.match(r"(?: {4})?\w[\w<>:&* ]* (\w+)[(;]", line):
                if found[1] != owner:
                    yield owner, found[1]


class NamesTest(XflowTest):
    def test_every_public_name_is_there(self):
        names = {pair for pair in public_names() if CPP_ONLY.isdisjoint(pair)}
        self.assertLessEqual({(None, "SURF"), (None, "BACKEND_CPU"), (None, "DISFlow_PRESET_BEST"),
                              (None, "readFlow"), ("FlowError", "epe"), ("DenseFlow", "calcNext")}, names)
        missing = [(owner, name) for owner, name in names
                   if not hasattr(getattr(xflow, owner) if owner else xflow, name)]
        self.assertEqual(missing, [])


class DenseFlowTest(XflowTest):
    def test_arrays(self):
        for create in DENSE:
            with self.subTest(create.__name__):
                method = create()
                self.assertIsInstance(method, cv.DenseOpticalFlow)
                self.assert_field(method.calc(frame(0), frame(1), None), SHIFT)
                self.assertEqual(method.getLastBackend(), xflow.BACKEND_CPU)

    def test_umats_on_opencl(self):
        self.need_opencl()
        for create in DENSE:
            with self.subTest(create.__name__):
                method = create()
                self.assert_field(method.calc(cv.UMat(frame(0)), cv.UMat(frame(1)), None).get(), SHIFT)
                self.assertEqual(method.getLastBackend(), xflow.BACKEND_OPENCL)

    def test_arrays_on_opencl(self):
        self.need_opencl()
        dis = xflow.DISFlow_create()
        dis.setBackend(xflow.BACKEND_OPENCL)
        self.assert_field(dis.calc(frame(0), frame(1), None), SHIFT)
        self.assertEqual(dis.getLastBackend(), xflow.BACKEND_OPENCL)

    def test_one_umat_makes_the_result_one(self):
        dis = xflow.DISFlow_create()
        self.assert_field(dis.calc(frame(0), cv.UMat(frame(1)), None).get(), SHIFT)

    def test_types_and_views(self):
        dis = xflow.DISFlow_create(preset=xflow.DISFlow_PRESET_MEDIUM)
        for name, convert in {
            "uint16": lambda grey: grey.astype(np.uint16) * 16,
            "float64": lambda grey: grey / 255,
            "reversed channels": lambda grey: np.dstack([grey] * 3)[..., ::-1],
            "column-major": np.asfortranarray,
            "crop": lambda grey: np.pad(grey, 3)[3:-3, 3:-3],
        }.items():
            with self.subTest(name):
                self.assert_field(dis.calc(convert(frame(0)), convert(frame(1)), None), SHIFT)

    def test_a_given_output_is_filled(self):
        flow = uniform((9, 9))
        self.assertIs(xflow.DISFlow_create().calc(frame(0), frame(1), flow), flow)
        self.assert_field(flow, SHIFT)

    def test_a_guess_is_read(self):
        method = xflow.HornSchunckFlow_create(xflow.HornSchunckFlow_PRESET_CLASSIC)
        method.setUseInitialFlow(True)
        blank = np.zeros(SHAPE, np.uint8)
        self.assert_field(method.calc(blank, blank, uniform((3, 1))), (3, 1))

    def test_bidirectional(self):
        forward, backward = xflow.DISFlow_create().calcBidirectional(frame(0), frame(1), None, None)
        self.assert_field(forward, SHIFT)
        self.assert_field(-backward, SHIFT)

    def test_calc_next(self):
        dis = xflow.DISFlow_create()
        self.assertEqual(dis.calcNext(frame(0), None), (False, None))
        results = [dis.calcNext(frame(index), None) for index in (1, 3)]
        dis.clear()
        self.assertEqual(dis.calcNext(frame(0), flow=None), (False, None))
        # The first result must outlive the call after it.
        for (ready, flow), pair in zip(results, ((0, 1), (1, 3))):
            self.assertIs(ready, True)
            assert_array_equal(flow, dis.calc(*map(frame, pair), None))

    def test_batches_and_streams(self):
        dis = xflow.DISFlow_create()
        frames = [frame(index) for index in (0, 1, 3)]
        expected = [dis.calc(first, second, None) for first, second in zip(frames, frames[1:])]
        assert_array_equal(dis.calcBatch(frames[:-1], frames[1:]), expected)
        assert_array_equal(dis.calcSequence(frames), expected)
        stream = xflow.FlowStream_create(dis)
        for image in frames:
            stream.push(image)
        stream.finish()
        assert_array_equal([stream.pop()[1] for _ in expected], expected)
        self.assertFalse(stream.pop()[0])

    def test_calc_next_with_umats(self):
        dis = xflow.DISFlow_create()
        self.assertFalse(dis.calcNext(cv.UMat(frame(0)), None)[0])
        self.assert_field(dis.calcNext(cv.UMat(frame(1)), None)[1].get(), SHIFT)

    def test_threads_share_an_object(self):
        # NumPy's allocator takes the GIL while xflow holds its own lock.
        dis, pair = xflow.DISFlow_create(), (frame(0), frame(1))
        with ThreadPoolExecutor(4) as pool:
            for flow in pool.map(lambda _: dis.calc(*pair, None), range(16)):
                assert_array_equal(flow, dis.calc(*pair, None))


class SettingsTest(XflowTest):
    def test_backend(self):
        for create in ALL:
            with self.subTest(create.__name__):
                method = create()
                self.assertEqual(method.getBackend(), xflow.BACKEND_AUTO)
                method.setBackend(backend=xflow.BACKEND_OPENCL)
                self.assertRaisesRegex(cv.error, "7", method.setBackend, 7)
                self.assertRaises(TypeError, method.setBackend, "cpu")
                self.assertEqual(method.getBackend(), xflow.BACKEND_OPENCL)

    def test_input_range(self):
        dis = xflow.DISFlow_create()
        dis.setInputRange(16, 4095)
        self.assertEqual(dis.getInputRange(), (16, 4095))

    def test_save_and_read(self):
        changes = (("PatchStride", 3), ("Lambda", 0.25), ("Alpha", 3.5), ("DepthScale", 5000),
                   ("NormType", cv.NORM_L1))
        for create, (name, value) in zip(ALL, changes):
            with self.subTest(create.__name__):
                saved, restored = create(), create()
                getattr(saved, "set" + name)(value)
                saved.save(self.path("settings.yml"))
                self.assertNotEqual(getattr(restored, "get" + name)(), value)
                storage = cv.FileStorage(self.path("settings.yml"), cv.FILE_STORAGE_READ)
                restored.read(storage.getFirstTopLevelNode())
                self.assertEqual(getattr(restored, "get" + name)(), value)


class SceneFlowTest(XflowTest):
    def test_arrays(self):
        method = xflow.PDSceneFlow_create(CAMERA)
        assert_array_equal(method.getCameraMatrix(), CAMERA)
        motion, flow = method.calc(frame(0), DEPTH, frame(1), DEPTH)
        self.assert_field(motion, MOTION, 0.005)
        self.assert_field(flow, SHIFT)
        self.assertEqual(method.calcNext(frame(0), DEPTH), (False, None, None))
        assert_array_equal(method.calcNext(frame(1), DEPTH)[1], motion)

    def test_umats_on_opencl(self):
        self.need_opencl()
        method = xflow.PDSceneFlow_create()
        method.setCameraMatrix(cv.UMat(CAMERA))
        motion, _ = method.calc(*map(cv.UMat, (frame(0), DEPTH, frame(1), DEPTH)))
        self.assert_field(motion.get(), MOTION, 0.005)
        self.assertEqual(method.getLastBackend(), xflow.BACKEND_OPENCL)


class FeaturesTest(XflowTest):
    def create_surf(self, **settings):
        if not re.search(r"Non-free algorithms: +YES", cv.getBuildInformation()):
            self.assertRaisesRegex(cv.error, "OPENCV_ENABLE_NONFREE", xflow.SURF_create)
            self.skipTest("this build has no SURF")
        return xflow.SURF_create(**settings)

    def check_surf_matches(self, wrap, backend):
        surf, matcher = self.create_surf(), xflow.NearestMatcher_create(crossCheck=True)
        (points0, rows0), (points1, rows1) = (surf.detectAndCompute(wrap(frame(i)), None) for i in (0, 4))
        moves = [np.subtract(points1[match.trainIdx].pt, points0[match.queryIdx].pt)
                 for match in matcher.match(rows0, rows1)]
        self.assertGreater(len(moves), 10)
        assert_allclose(np.median(moves, axis=0), np.multiply(SHIFT, 4), atol=0.5)
        self.assertEqual((surf.getLastBackend(), matcher.getLastBackend()), (backend, backend))

    def test_surf_with_arrays(self):
        self.check_surf_matches(np.asarray, xflow.BACKEND_CPU)

    def test_surf_with_umats_on_opencl(self):
        self.need_opencl()
        self.check_surf_matches(cv.UMat, xflow.BACKEND_OPENCL)

    def test_surf_detect_then_compute(self):
        surf = self.create_surf(extended=True)
        surf.setMaxFeatures(5)
        self.assertEqual(surf.compute(frame(0), surf.detect(frame(0)))[1].shape, (5, 128))
        self.assertEqual(len(surf.detectAndCompute(np.zeros(SHAPE, np.uint8), None)[0]), 0)

    def test_surf_write_and_read(self):
        self.create_surf(hessianThreshold=250).write(self.path("surf.yml"))
        restored = self.create_surf()
        restored.read(self.path("surf.yml"))
        self.assertEqual(restored.getHessianThreshold(), 250)

    def test_knn_match(self):
        def rows(matches):
            return [[match.trainIdx for match in nearest] for nearest in matches]

        query, train = np.random.default_rng(2).random((2, 20, 64), np.float32)
        expected = np.argsort(np.linalg.norm(query[:, None] - train, axis=2))[:, :2].tolist()
        matcher = xflow.NearestMatcher_create()
        self.assertEqual(rows(matcher.knnMatch(query, train, k=2)), expected)
        self.assertEqual(rows(matcher.knnMatch(cv.UMat(query), cv.UMat(train), k=2)), expected)
        self.assertEqual(rows(matcher.knnMatch(None, train, k=2)), [])
        matcher.add([train])
        self.assertEqual(rows(matcher.knnMatch(query, k=2)), expected)


class ToolsTest(XflowTest):
    def test_color_warp_and_occlusions(self):
        for wrap, unwrap in ((np.asarray, np.asarray), (cv.UMat, cv.UMat.get)):
            with self.subTest(wrap.__name__):
                forward = wrap(uniform(SHIFT))
                white = unwrap(xflow.flowToColor(wrap(uniform((0, 0))), maxLength=4))
                assert_array_equal(white, np.full(SHAPE + (3,), 255))
                pulled_back = unwrap(xflow.warpByFlow(wrap(frame(1)), forward))
                assert_array_equal(pulled_back[1:, :-2], frame(0)[1:, :-2])
                mask, confidence = map(unwrap, xflow.findOcclusions(forward, wrap(-uniform(SHIFT))))
                self.assertEqual((mask[5, 5], confidence[5, 5]), (0, 1))
                self.assertEqual((mask[5, -1], confidence[5, -1]), (255, 0))

    def test_flow_error(self):
        estimate, mask = uniform((3, 4)), np.zeros(SHAPE, np.uint8)
        estimate[0, 0], mask[0] = np.nan, 1
        for wrap in (np.asarray, cv.UMat):
            error = xflow.evaluateFlow(wrap(estimate), wrap(uniform((0, 0))), mask=wrap(mask))
            assert_allclose((error.epe, error.aae, error.flAll), (5, np.degrees(np.arctan(5)), 1), rtol=1e-5)
            self.assertEqual((error.validPixels, error.missingPixels), (SHAPE[1] - 1, 1))

    def test_scene_flow_error(self):
        error = xflow.evaluateSceneFlow(uniform((0, 3, 6)), uniform((0, 0, 2)))
        self.assertEqual((error.epe, error.rmse, error.trueLength), (5, 5, 2))
        self.assertEqual((error.validPixels, error.missingPixels), (SHAPE[0] * SHAPE[1], 0))

    def test_files_and_bytes(self):
        flow = uniform((1.5, -2.25))
        flow[3, 4] = np.nan
        for extension in (".flo", ".png", ".pfm", ".npy"):
            with self.subTest(extension):
                file = self.folder / ("flow" + extension)
                xflow.writeFlow(str(file), cv.UMat(flow))
                assert_array_equal(xflow.readFlow(str(file)), flow)
                self.assertEqual(xflow.encodeFlow(extension, flow).tobytes(), file.read_bytes())
                assert_array_equal(xflow.decodeFlow(extension, np.fromfile(file, np.uint8)), flow)
                assert_array_equal(xflow.decodeFlow(extension, xflow.encodeFlow(extension, flow)), flow)

    def test_npy_is_numpys(self):
        motion = np.random.default_rng(3).random((5, 7, 3), np.float32)
        np.save(self.path("theirs.npy"), motion)
        assert_array_equal(xflow.readSceneFlow(self.path("theirs.npy")), motion)
        xflow.writeFlow(self.path("ours.npy"), motion)
        assert_array_equal(np.load(self.path("ours.npy")), motion)
        assert_array_equal(xflow.decodeFlow(".npy", xflow.encodeFlow(".npy", motion), channels=3), motion)


class ErrorsTest(XflowTest):
    def test_errors_name_the_cause(self):
        dis = xflow.DISFlow_create()
        for text, function, *arguments in (
            ("preset", xflow.DISFlow_create, 99),
            ("patchStride", dis.setPatchStride, 0),
            ("128x50", dis.calc, frame(0), frame(1)[:50], None),
            ("empty", dis.calc, None, frame(1), None),
            ("absent.flo", xflow.readFlow, self.path("absent.flo")),
            ("extension", xflow.encodeFlow, ".jpg", uniform(SHIFT)),
            ("truncated", xflow.decodeFlow, ".flo", np.frombuffer(b"PIEH", np.uint8)),
            ("amera", xflow.PDSceneFlow_create().calc, frame(0), DEPTH, frame(1), DEPTH),
        ):
            with self.subTest(text):
                self.assertRaisesRegex(cv.error, text, function, *arguments)
        self.assert_field(dis.calc(frame(0), frame(1), None), SHIFT)


if __name__ == "__main__":
    XflowTest.bootstrap()
