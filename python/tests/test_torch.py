# SPDX-License-Identifier: Apache-2.0
"""xflow.torch on the CPU and, where there is one, on a CUDA GPU."""

import os
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from common import SHAPE, assert_moves, assert_same, clip, lacking, run_code

import xflow

torch = pytest.importorskip("torch")
RGB = clip(5, colour=True)


@pytest.fixture
def cuda():
    if not torch.cuda.is_available():
        lacking("cuda")
    # So that going through the host fails a test.
    xflow.torch._has_warned = False
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "xflow")
        yield "cuda"
    xflow.release_memory()


@pytest.fixture(params=["cpu", "cuda"])
def place(request):
    return "cpu" if request.param == "cpu" else request.getfixturevalue("cuda")


def tensor_of(frames, place):
    return torch.from_numpy(frames).permute(0, 3, 1, 2).contiguous().to(place)


def array_of(flows):
    return flows.permute(0, 2, 3, 1).cpu().numpy()


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float16", "bfloat16", "float32", "float64"])
@pytest.mark.parametrize("channels", [[1], [0, 1, 2], [0, 1, 2, 0]])
def test_tensors_give_the_bits_of_arrays(place, dtype, channels):
    frames = tensor_of(RGB[..., channels], place).to(getattr(torch, dtype))
    arrays = RGB[..., channels].astype(dtype.replace("bfloat16", "float32"))
    expected = xflow.flow_sequence(arrays, order="rgb")
    assert_moves(expected)
    flows = xflow.torch.flow(frames[:-1], frames[1:])
    assert flows.shape == (4, 2, *SHAPE) and flows.is_contiguous() and flows.device == frames.device
    assert_same(array_of(flows), expected)
    assert_same(array_of(xflow.torch.flow_sequence(frames.to(memory_format=torch.channels_last))), expected)
    assert torch.equal(xflow.torch.flow(frames[2], frames[3]), flows[2])


@pytest.mark.parametrize("options", [{"gap": 2}, {"gap": 4}, {"gap": 9}, {"method": "tvl1"},
                                     {"device": "cpu"}, {"use_warm_start": True}, {"use_initial_flow": True}])
def test_options(place, options):
    flows = xflow.torch.flow_sequence(tensor_of(RGB, place), **options)
    assert_same(array_of(flows), xflow.flow_sequence(RGB, order="rgb", **options))


def test_frames_as_raft_takes_them(place):
    frames = (tensor_of(RGB, place) / 127.5 - 1).requires_grad_()
    with torch.inference_mode():
        inside = xflow.torch.flow(frames[:2], frames[1:3])
    flows = xflow.torch.flow(frames[:2], frames[1:3])
    assert not flows.requires_grad and torch.equal(inside, flows)
    assert_moves(array_of(flows))


def test_frames_of_two_kinds(place):
    frames = tensor_of(RGB, place)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert_moves(array_of(xflow.torch.flow(frames[:2], frames[1:3].float())))


@pytest.mark.parametrize("change, error, words", [
    (lambda a: a.permute(0, 2, 3, 1), ValueError, r"\(5, 72, 96, 3\).*channels-last"),
    (lambda a: a[0, 0], ValueError, r"\(72, 96\).*\(N, C, H, W\)"),
    (lambda a: a[1:], ValueError, r"\(4, 3, 72, 96\) but b has \(5, 3, 72, 96\)"),
    (lambda a: a.long(), TypeError, "torch.int64"),
    (lambda a: a.numpy(), TypeError, "ndarray.*tensor"),
    (lambda a: a.to("meta"), ValueError, "meta but b is on cpu"),
])
def test_errors(change, error, words):
    frames = tensor_of(RGB, "cpu")
    with pytest.raises(error, match=words):
        xflow.torch.flow(change(frames), frames)


@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_in_a_data_loader(context):
    run_code(f"""
        import functools, torch, xflow.torch
        from common import assert_moves, clip
        frames = torch.from_numpy(clip(3, shape=(200, 300)))[:, None]
        collate = functools.partial(xflow.torch.flow_sequence, device="cpu")
        expected = collate(frames)
        assert_moves(expected.permute(0, 2, 3, 1).numpy())
        loader = torch.utils.data.DataLoader([frames] * 4, batch_size=None, collate_fn=collate, num_workers=2,
                                             multiprocessing_context={context!r}, timeout=100)
        assert [torch.equal(flows, expected) for flows in loader] == [True] * 4
        """)


def test_cuda_tensors_never_visit_the_host(cuda, monkeypatch):
    frames, expected = tensor_of(RGB, cuda), xflow.flow_sequence(RGB, 2, order="rgb")
    monkeypatch.setattr(xflow.torch, "_as_array", None)
    for pairs_per_turn in (1, 2, 100):
        monkeypatch.setattr(xflow._cuda, "PIXELS_PER_TURN", pairs_per_turn * SHAPE[0] * SHAPE[1])
        assert_same(array_of(xflow.torch.flow_sequence(frames, 2)), expected)
        assert_same(array_of(xflow.torch.flow(frames[:-2], frames[2:])), expected)


def test_calls_are_ordered_with_the_current_stream(cuda):
    frames = tensor_of(RGB, cuda)
    expected = [xflow.torch.flow_sequence(frames), xflow.torch.flow_sequence(frames.flip(0))]
    late, results = [torch.zeros_like(frames) for _ in range(8)], []
    torch.cuda.synchronize()
    for index, target in enumerate(late):
        with torch.cuda.stream(torch.cuda.Stream()):
            # The frames arrive some 20 ms after the call is made.
            torch.cuda._sleep(40_000_000)
            target.copy_(frames.flip(0) if index % 2 else frames)
            results.append(xflow.torch.flow_sequence(target) * 1)
            target.zero_()
    torch.cuda.synchronize()
    assert [torch.equal(flows, expected[index % 2]) for index, flows in enumerate(results)] == [True] * 8


def test_threads_on_the_gpu(cuda):
    frames = tensor_of(RGB, cuda)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: xflow.torch.flow_sequence(frames), range(40)))
    assert all(torch.equal(flows, xflow.torch.flow_sequence(frames)) for flows in results)


def test_shared_memory_is_given_back(cuda):
    frames = tensor_of(clip(2, shape=(1080, 1920))[..., None], cuda)

    def usage():
        xflow.torch.flow_sequence(frames)
        xflow.release_memory()
        return len(os.listdir("/proc/self/fd")), torch.cuda.mem_get_info()[0]

    files, free = [usage() for _ in range(3)][-1]
    files_later, free_later = [usage() for _ in range(20)][-1]
    assert files_later == files and free_later > free - 2**26


def fill_the_gpu():
    blocks = []
    for size in (2**30, 2**26, 2**21, 2**20):
        try:
            while True:
                blocks.append(torch.empty(size, dtype=torch.uint8, device="cuda"))
        except torch.cuda.OutOfMemoryError:
            pass
    return blocks


def test_under_memory_pressure(cuda):
    frames = tensor_of(clip(3, shape=(1080, 1920))[..., None], cuda)
    expected = xflow.torch.flow_sequence(frames, preset="medium").cpu()
    xflow.release_memory()

    # PyTorch's cache holds all the memory, and gives it up.
    fill_the_gpu()
    assert torch.cuda.mem_get_info()[0] < 2**24
    assert torch.equal(xflow.torch.flow_sequence(frames, preset="medium").cpu(), expected)
    xflow.release_memory()

    # Tensors hold it, all but room for the result.
    room = torch.empty(expected.shape, device=cuda)
    blocks = fill_the_gpu()
    del room
    try:
        with pytest.warns(RuntimeWarning) as caught:
            flows = xflow.torch.flow_sequence(frames, preset="medium")
        assert "through the host" in str(caught[0].message)
        assert flows.is_cuda and (flows.cpu() - expected).abs().mean() < 0.02
    finally:
        del blocks
        torch.cuda.empty_cache()
    assert torch.equal(xflow.torch.flow_sequence(frames, preset="medium").cpu(), expected)


def test_without_opencl_cuda_tensors_warn_once(cuda, tmp_path):
    output = run_code("""
        import warnings, torch, xflow.torch
        from common import assert_moves, clip
        warnings.simplefilter("always")
        for _ in range(3):
            flows = xflow.torch.flow_sequence(torch.from_numpy(clip(2))[:, None].cuda())
            assert flows.is_cuda
            assert_moves(flows.permute(0, 2, 3, 1).cpu().numpy())
        """, OCL_ICD_VENDORS=str(tmp_path), OCL_ICD_FILENAMES="")
    assert output.count("through the host") == 1
