# SPDX-License-Identifier: Apache-2.0
"""Drivers, threads, fork, spawn and exit. Most of these need a fresh interpreter."""

import importlib.util
from concurrent.futures import ThreadPoolExecutor

import pytest
from common import assert_moves, assert_same, frame, run_code

import xflow

START = """
import multiprocessing, os, threading, warnings, numpy as np, xflow
from common import assert_moves, frame
a, b = frame(0, (300, 400), True), frame(1, (300, 400), True)

def in_child(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0, child.exitcode
"""


def run_after_start(code, **options):
    return run_code(START.replace("\n", "\n        ") + code, **options)


def test_importing_and_the_cpu_touch_no_driver():
    run_code("""
        import sys, numpy as np, xflow
        method = xflow.DISFlow(device="gpu")
        image = np.zeros((50, 50, 3), np.uint8)
        xflow.flow_to_color(xflow.flow_sequence([image, image], device="cpu")[0])
        list(xflow.stream([image, image], device="cpu"))
        xflow.release_memory()
        loaded = open("/proc/self/maps").read()
        assert not any(name in loaded for name in ("libpocl", "libnvidia", "libcuda"))
        assert "torch" not in sys.modules and "cv2" not in sys.modules
        """)


def test_without_a_driver(tmp_path):
    run_after_start("""
        import pytest
        warnings.simplefilter("error")
        assert xflow.devices() == []
        assert_moves(xflow.flow(a, b))
        assert_moves(next(xflow.stream([a, b])))
        for device in ("gpu", "opencl", 0):
            with pytest.raises(xflow.DeviceError, match="there is no"):
                xflow.flow(a, b, device=device)
        """, OCL_ICD_VENDORS=str(tmp_path), OCL_ICD_FILENAMES="")


def test_auto_takes_a_gpu_if_there_is_one():
    method, gpus = xflow.DISFlow(), [device.number for device in xflow.devices() if device.is_gpu]
    assert_moves(method.calc(frame(0), frame(1)))
    assert method.last_device in (gpus or ["cpu"])
    if not gpus:
        with pytest.raises(xflow.DeviceError, match="there is no GPU"):
            xflow.flow(frame(0), frame(1), device="gpu")


def test_only_auto_falls_back_when_the_device_fails(monkeypatch):
    def fail(number):
        raise xflow.DeviceError("it is on fire")

    monkeypatch.setattr(xflow._devices, "resolve", lambda device: 0)
    monkeypatch.setattr(xflow._core, "use_device", fail)
    method = xflow.DISFlow()
    with pytest.warns(RuntimeWarning, match="on the CPU, because it is on fire"):
        assert_moves(method.calc(frame(0), frame(1)))
        assert_moves(method.calc_batch([frame(0)], [frame(1)]))
    assert method.last_device == "cpu"
    with pytest.raises(xflow.DeviceError):
        xflow.DISFlow(device="gpu").calc(frame(0), frame(1))


def test_threads_with_their_own_and_a_shared_object(device):
    a, b, shared = frame(0), frame(1), xflow.DISFlow(device=device)
    with ThreadPoolExecutor(4) as pool:
        flows = list(pool.map(lambda i: shared.calc(a, b) if i % 2 else xflow.flow(a, b, device=device),
                              range(24)))
    assert shared.last_device == device
    assert_same(flows, [shared.calc(a, b)] * 24)


@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_a_pool_of_processes(start_method):
    run_after_start(f"""
        method = xflow.DISFlow("medium", "cpu")
        expected = method.calc(a, b)
        with multiprocessing.get_context({start_method!r}).Pool(2) as pool:
            assert np.array_equal(pool.starmap(method.calc, [(a, b)] * 4), [expected] * 4)
            assert_moves(pool.apply(xflow.flow, (a, b)))
        """)


def test_a_child_may_set_its_threads():
    run_after_start("""
        def work():
            for count in (1, 4, 2, None):
                xflow.set_num_threads(count)
                assert_moves(xflow.flow(a, b, device="cpu"))
                assert xflow.get_num_threads() == 1
        xflow.set_num_threads(4)
        assert xflow.get_num_threads() == 4
        assert_moves(xflow.flow(a, b, device="cpu"))
        in_child(work)
        """)


def test_fork_while_another_thread_uses_the_object():
    run_after_start("""
        method = xflow.DISFlow("medium", "cpu")
        def keep_busy():
            while True:
                method.calc(a, b)
        threading.Thread(target=keep_busy, daemon=True).start()
        for _ in range(5):
            in_child(lambda: assert_moves(method.calc(a, b)))
        """)


def test_a_child_has_the_device_only_if_the_parent_left_it_alone(opencl):
    run_after_start(f"""
        import pytest
        method = xflow.DISFlow(device={opencl})
        in_child(lambda: assert_moves(method.calc(a, b)))
        flow = method.calc(a, b)
        xflow.flow(a, b)
        def work():
            assert_moves(flow)
            with pytest.raises(xflow.DeviceError, match="fork"):
                method.calc(a, b)
            method.device = "auto"
            assert_moves(method.calc(a, b))
            assert_moves(xflow.flow(a, b))
            assert method.last_device == "cpu"
            xflow.release_memory()
        in_child(work)
        """)


def test_exit_with_work_under_way(device):
    assert run_after_start(f"""
        def keep_busy():
            while True:
                xflow.flow(a, b, device={device!r})
                has_run.set()
        has_run = threading.Event()
        threading.Thread(target=keep_busy, daemon=True).start()
        flows = xflow.stream([a, b] * 50, device={device!r})
        next(flows)
        has_run.wait()
        """) == ""


@pytest.mark.skipif(not importlib.util.find_spec("cv2"), reason="there is no cv2")
@pytest.mark.parametrize("modules", ["cv2, xflow", "xflow, cv2"])
def test_beside_cv2(modules, device):
    run_code(f"""
        import {modules}, pytest
        from common import assert_moves, frame
        for _ in range(2):
            assert_moves(cv2.DISOpticalFlow_create().calc(frame(0), frame(1), None), tolerance=1)
            assert cv2.add(cv2.UMat(frame(0) // 2), 0).get().any()
            assert_moves(xflow.flow(frame(0), frame(1), device={device!r}))
            with pytest.raises(cv2.error):
                cv2.resize(frame(0), (0, 0))
            with pytest.raises(ValueError):
                xflow.DISFlow(patch_size=1)
        """)
