# SPDX-License-Identifier: Apache-2.0
# mypy: disable-error-code="import"
"""Times the matcher's benchmark beside a matrix product that finds the two nearest neighbours."""

import argparse
import statistics
import timeit
from typing import Any, Callable

import numpy as np

from compare import runner
from tables import format_table

COUNT, LENGTH = 8192, 64


def with_numpy(query: Any, train: Any, block: int) -> Callable[[], object]:
    def search() -> object:
        scaled, norms, found = -2 * train.T, (train * train).sum(1), []
        for start in range(0, COUNT, block):
            scores = query[start:start + block] @ scaled
            scores += norms
            first = scores.argmin(1)
            scores[np.arange(len(scores)), first] = np.inf
            found.append((first, scores.argmin(1)))
        return found

    return search


def with_torch(query: Any, train: Any) -> tuple[str, list[Callable[[], object]]]:
    import torch

    query, train = torch.from_numpy(query).cuda(), torch.from_numpy(train).cuda()

    def scores() -> Any:
        return torch.addmm((train * train).sum(1), query, train.T, alpha=-2)

    def by_minima() -> object:
        table = scores()
        first = table.argmin(1, keepdim=True)
        return torch.cat([first, table.scatter_(1, first, torch.inf).argmin(1, keepdim=True)], 1).cpu()

    ways = [by_minima, lambda: scores().topk(2, largest=False).indices.cpu()]
    return f"PyTorch, {torch.cuda.get_device_name()}", ways


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="opencv_perf_xflow")
    parser.add_argument("--cuda", action="store_true", help="OpenCL against PyTorch, in place of NumPy")
    arguments = parser.parse_args()
    query, train = np.random.default_rng(1).random((2, COUNT, LENGTH), np.float32)
    row = f"nearest_two_{COUNT}x{COUNT}_{'OpenCL' if arguments.cuda else 'CPU'}"
    ours = runner(arguments.program)([row])[row]
    name, ways = (with_torch(query, train) if arguments.cuda
                  else ("NumPy, CPU", [with_numpy(query, train, block) for block in (128, 512, COUNT)]))
    peer = 1e3 * min(statistics.median(timeit.repeat(way, number=1, repeat=12)[2:]) for way in ways)
    cells = {"xflow, ms": f"{ours:.3g}", "product, ms": f"{peer:.3g}", "ratio": f"{peer / ours:.1f}x"}
    print(f"### The matcher against a matrix product\n\n{format_table({name: cells})}")


if __name__ == "__main__":
    main()
