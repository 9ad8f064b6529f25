# SPDX-License-Identifier: Apache-2.0
"""Files that other libraries wrote."""

import numpy as np
import pytest

import xflow

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

FLOW = np.random.default_rng(0).integers(-400, 400, (6, 9, 2)).astype(np.float32) / 4
DEPTH = np.abs(FLOW[..., 0]) + 1


def writer_of(extension, module):
    if not xflow.have_flow_format(extension):
        pytest.skip(f"this build has no {extension}")
    return pytest.importorskip(module)


def write_exr(path, channels):
    exr = writer_of(".exr", "OpenEXR")
    with exr.File({}, {name: np.ascontiguousarray(values) for name, values in channels.items()}) as file:
        file.write(str(path))
    return path


def test_png_kinds(tmp_path):
    cv2 = pytest.importorskip("cv2")
    path = tmp_path / "flow.png"
    cv2.imwrite(str(path), np.dstack([FLOW * 64 + 32768, np.zeros((6, 9))]).astype(np.uint16))
    assert np.array_equal(xflow.read_flow(path, png_kind="tartanair"), FLOW)
    assert np.array_equal(xflow.decode_flow(".png", path.read_bytes(), png_kind="tartanair"), FLOW)
    with pytest.raises(ValueError, match="png_kind"):
        xflow.read_flow(path)
    with pytest.raises(ValueError, match="dsec"):
        xflow.read_flow(path, png_kind="sintel")
    cv2.imwrite(str(path), np.full((6, 9, 3), 65535, np.uint16))
    with pytest.warns(RuntimeWarning, match="vkitti"):
        xflow.read_flow(path)
    assert np.all(xflow.read_flow(path, png_kind="vkitti") == [8, 5])


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(tmp_path, save):
    writer_of(".npz", "numpy")
    path = tmp_path / "arrays.npz"
    save(path, FLOW)
    assert np.array_equal(xflow.read_flow(path), FLOW)
    damaged = bytearray(path.read_bytes())
    damaged[250] ^= 1
    with pytest.raises(ValueError, match="damaged"):
        xflow.decode_flow(".npz", damaged)
    save(path, depth=DEPTH, flow=FLOW)
    with pytest.warns(RuntimeWarning, match="also holds 'depth'"):
        assert np.array_equal(xflow.read_flow(path), FLOW)
    with pytest.warns(RuntimeWarning, match="also holds 'flow'"):
        assert np.array_equal(xflow.read_depth(path), DEPTH)
    save(path, u=DEPTH, v=DEPTH)
    with pytest.raises(ValueError, match="'u', 'v'"):
        xflow.read_flow(path)
    with pytest.raises(ValueError, match="only read"):
        xflow.write_flow(path, FLOW)


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8"])
def test_flo5(tmp_path, dtype):
    h5py = writer_of(".flo5", "h5py")
    flow = FLOW.copy()
    flow[2, 3] = np.nan
    with h5py.File(tmp_path / "theirs.flo5", "w") as file:
        file.create_dataset("flow", data=flow.astype(dtype), compression="gzip")
    assert np.array_equal(xflow.read_flow(tmp_path / "theirs.flo5"), flow, equal_nan=True)
    xflow.write_flow(tmp_path / "ours.flo5", flow)
    with h5py.File(tmp_path / "ours.flo5") as file:
        assert np.array_equal(file["flow"], flow, equal_nan=True)


def test_flo5_refusals(tmp_path):
    h5py = writer_of(".flo5", "h5py")
    path = tmp_path / "bad.flo5"
    for name, options, cause in [
            ("disparity", {"data": DEPTH}, "no data set named 'flow'"),
            ("flow", {"data": DEPTH}, "shape"),
            ("flow", {"shape": (20000, 20000, 2), "dtype": "f4"}, "too short"),
            ("flow", {"data": FLOW, "external": [(str(tmp_path / "other"), 0, FLOW.nbytes)]}, "elsewhere")]:
        with h5py.File(path, "w") as file:
            file.create_dataset(name, **options)
        with pytest.raises(ValueError, match=cause):
            xflow.read_flow(path)


def test_nearest_truth():
    assert np.array_equal(xflow.nearest_truth(FLOW, FLOW.repeat(2, 0).repeat(2, 1)), FLOW)


@pytest.mark.parametrize("u, v, rest", [("R", "G", "B"), ("R", "G", "A"), ("X", "Y", ""),
                                        ("u", "v", ["mask"]),
                                        ("flow.u", "flow.v", "RGB"),
                                        ("forward.u", "forward.v", ["backward.u", "R"])])
def test_exr_flow(tmp_path, u, v, rest):
    channels = {u: FLOW[..., 0], v: FLOW[..., 1]} | {name: 0 * DEPTH for name in rest}
    assert np.array_equal(xflow.read_flow(write_exr(tmp_path / "flow.exr", channels)), FLOW)


@pytest.mark.parametrize("flow", [FLOW, 0 * FLOW + [1, 2]])
def test_exr_flow_in_opencvs_order(tmp_path, flow):
    flow = flow.astype(np.float32)
    path = write_exr(tmp_path / "flow.exr", {"B": flow[..., 0], "G": flow[..., 1], "R": 0 * DEPTH})
    with pytest.warns(RuntimeWarning, match="u is taken from B"):
        assert np.array_equal(xflow.read_flow(path), flow)


def test_exr_as_written(tmp_path):
    exr = writer_of(".exr", "OpenEXR")
    xflow.write_flow(tmp_path / "flow.exr", FLOW)
    with exr.File(str(tmp_path / "flow.exr")) as file:
        assert np.array_equal(file.channels()["RGB"].pixels, np.dstack([FLOW, 0 * DEPTH]))


@pytest.mark.parametrize("names, others", [(["Z"], ""), (["R"], ""), (["distance"], ""), ("RGB", "A"),
                                           (["Z"], "RGBA"), (["ViewLayer.Depth.Z"], "XYZ"),
                                           (["layer.Z"], ["layer.R", "layer.G"])])
def test_exr_depth(tmp_path, names, others):
    channels = {name: DEPTH.astype(np.float16) for name in names} | {name: 0 * DEPTH for name in others}
    assert np.array_equal(xflow.read_depth(write_exr(tmp_path / "depth.exr", channels)), DEPTH)


def test_exr_refusals_name_the_channels(tmp_path):
    path = write_exr(tmp_path / "passes.exr", {name: DEPTH for name in "WXYZ"})
    for read in xflow.read_flow, xflow.read_depth, xflow.read_scene_flow:
        with pytest.raises(ValueError, match="'W', 'X', 'Y', 'Z'"):
            read(path)


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", "u2", ">u2", "i2", "i4", "u4", ">i8"])
def test_npy_depth(tmp_path, dtype):
    depth = DEPTH.round().astype(dtype)
    for stored in depth, np.asfortranarray(depth), depth[..., None], depth[None], np.dstack([depth] * 3):
        np.save(tmp_path / "depth.npy", stored)
        read = xflow.read_depth(tmp_path / "depth.npy")
        assert np.array_equal(read, depth) and read.dtype == (np.float32 if "f" in dtype else np.uint16)


def test_depth_that_cannot_be_kept_is_refused(tmp_path):
    for stored, cause in [(np.full((3, 4), 70000, np.int32), "above 65535"), (FLOW, "shape"),
                          (DEPTH.astype(np.uint8), "16 bits")]:
        np.save(tmp_path / "depth.npy", stored)
        with pytest.raises(ValueError, match=cause):
            xflow.read_depth(tmp_path / "depth.npy")
