# SPDX-License-Identifier: Apache-2.0
"""Settings by name, their files, and pickling."""

import copy
import gzip
import pickle

import numpy as np
import pytest
from common import assert_same, frame

import xflow

A, B = frame(0), frame(1)
CLASSES = [xflow.DISFlow, xflow.TVL1Flow, xflow.HornSchunckFlow, xflow.PDSceneFlow, xflow.NearestMatcher,
           xflow.SURF, xflow.FarnebackFlow, xflow.CornerDetector, xflow.PyrLKFlow, xflow.PointTracker]

# As Algorithm::save wrote it in version 1.0, but for most of the settings.
STORED = """%YAML:1.0
---
xflow_TVL1Flow:
   format: 3
   name: xflow_TVL1Flow
   lambda: 5.0000000000000000e-01
   warpingsNumber: 2
   backend: 2
"""


@pytest.fixture(params=CLASSES)
def algorithm(request):
    if request.param is xflow.SURF:
        request.getfixturevalue("surf")
    return request.param()


def test_every_setting_is_a_documented_attribute(algorithm):
    kind = type(algorithm)
    attributes = {name for name in dir(kind) if type(getattr(kind, name)).__name__ == "Setting"}
    assert attributes == set(algorithm.settings)
    for name, value in algorithm.settings.items():
        assert getattr(algorithm, name) == value and getattr(kind, name).__doc__.endswith(".")
        assert getattr(kind, name).__orig_class__.__args__ == (type(value),)
    with pytest.raises(AttributeError):
        algorithm.misspelt = 1


def test_keywords_and_attributes_act():
    method = xflow.TVL1Flow()
    usual = method.calc(A, B)
    method.lambda_ = np.float32(0.0625)
    assert not np.array_equal(method.calc(A, B), usual)
    assert_same(xflow.flow(A, B, "tvl1", lambda_=0.0625), method.calc(A, B))
    assert_same(xflow.flow(A, B, "tvl1"), usual)
    assert repr(method) == "TVL1Flow('default', device='auto', lambda_=0.0625)"


@pytest.mark.parametrize("options, error, words", [
    ({"method": "raft"}, ValueError, "'raft'.*dis, tvl1, hs or farneback"),
    ({"preset": "slow"}, ValueError, "'slow'.*ultrafast, fast, medium, best or precise"),
    ({"device": "cuda"}, ValueError, "'cuda'.*'gpu'"),
    ({"device": 99}, xflow.DeviceError, "no OpenCL device 99"),
    ({"patchSize": 8}, TypeError, r"'patchSize' \(patch_size\?\)"),
    ({"backend": 1}, TypeError, "no setting 'backend'"),
    ({"patch_size": "8"}, TypeError, "patch_size is '8'"),
    ({"patch_size": [8]}, TypeError, r"patch_size is \[8\]"),
    ({"patch_size": 8.5}, ValueError, "patch_size is 8.5.*whole number from 4 to 16"),
    ({"patch_size": 4, "patch_stride": 8}, ValueError, "patch_stride"),
])
def test_bad_options(options, error, words):
    with pytest.raises(error, match=words):
        xflow.flow(A, B, **options)


def test_the_presets_of_version_1_can_be_had():
    assert xflow.DISFlow("best").use_model_filling and not xflow.DISFlow("best-1.0").use_model_filling
    assert_same(xflow.flow(A, B, "tvl1", "default-1.0"),
                xflow.flow(A, B, "tvl1", use_exposure_matching=False, use_still_preference=False))


def test_a_refused_change_changes_nothing():
    method = xflow.DISFlow()
    with pytest.raises(ValueError):
        method.set(finest_scale=0, patch_size=99)
    assert method.settings == xflow.DISFlow().settings


def test_objects_pickle(algorithm):
    algorithm.set(**{name: 1 for name in ("cross_check", "input_white", "k") if name in algorithm.settings})
    algorithm.device = "cpu"
    for twin in (pickle.loads(pickle.dumps(algorithm)), copy.deepcopy(algorithm)):
        assert (type(twin), twin.settings, twin.device) == (type(algorithm), algorithm.settings, "cpu")


def test_a_used_object_pickles_with_its_results(device):
    method = xflow.TVL1Flow("denseflow", device, scales_number=2)
    flow = method.calc(A, B)
    assert_same(pickle.loads(pickle.dumps(method)).calc(A, B), flow)
    assert isinstance(pickle.loads(pickle.dumps(xflow.DeviceError("gone"))), xflow.DeviceError)
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(xflow.FlowStream(method))


@pytest.mark.parametrize("extension", [".yml", ".xml", ".JSON"])
def test_settings_files(tmp_path, extension):
    method, path = xflow.DISFlow("best", "cpu", patch_stride=2), tmp_path / f"r\xe9glages?{extension}"
    method.calc(A, B)
    method.save(path)
    other = xflow.DISFlow()
    other.load(path)
    assert other.settings == method.settings


@pytest.mark.parametrize("name, data", [
    ("a.yml", STORED.encode()), ("a.yml.gz", gzip.compress(STORED.encode(), mtime=0)),
    ("a.yml", STORED.replace("\n", "\r\n").encode("utf-8-sig")),
    ("a.yml", b"%YAML:1.0\n---\nlambda: 0.5\nwarpingsNumber: 2")])
def test_files_from_cpp_load_and_leave_the_device(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    method = xflow.TVL1Flow(device="cpu")
    method.calc(A, B)
    method.load(tmp_path / name)
    # A named record that lacks the newer settings is version 1.0's.
    preset = "default" if b"---\nlambda" in data else "default-1.0"
    assert_same(method.calc(A, B),
                xflow.flow(A, B, "tvl1", preset, "cpu", lambda_=0.5, warpings_number=2))
    assert method.last_device == "cpu"


@pytest.mark.parametrize("data", [b"", b"\xff\xfe", b"text", b"%YAML:1.0\n---\n[", STORED.encode()])
def test_a_bad_file_is_named_and_changes_nothing(tmp_path, data):
    (tmp_path / "bad.yml").write_bytes(data)
    method = xflow.DISFlow()
    with pytest.raises(ValueError, match="cannot read .*bad.yml"):
        method.load(tmp_path / "bad.yml")
    assert method.settings == xflow.DISFlow().settings
