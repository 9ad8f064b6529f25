# SPDX-License-Identifier: Apache-2.0
"""The package's stubs, docstrings and manual."""

import ast
import inspect
import re
from pathlib import Path

import pytest
from common import ROOT, frame, run

import xflow

PACKAGE = Path(xflow.__file__).parent


def test_everything_public_has_a_docstring():
    members = [getattr(xflow, name) for name in xflow.__all__ if callable(getattr(xflow, name))]
    for kind in [item for item in members if inspect.isclass(item) and issubclass(item, xflow.Algorithm)]:
        members += [getattr(kind, name) for name in dir(kind) if not name.startswith("_")]
    assert len(members) > 100 and [member for member in members if not member.__doc__] == []


def test_the_stub_matches_the_compiled_module():
    def compare(body, owner):
        names = set()
        for node in body:
            if isinstance(node, ast.AnnAssign):
                names.add(node.target.id)
            elif isinstance(node, ast.ClassDef):
                names.add(node.name)
                compare(node.body, getattr(owner, node.name))
            elif isinstance(node, ast.FunctionDef):
                names.add(node.name)
                signature = getattr(owner, node.name).__doc__.split("->")[0]
                assert re.findall(r"(\w+):", signature) == [a.arg for a in node.args.args if a.arg != "self"]
        assert names - {"__init__"} == {name for name in vars(owner) if not name.startswith("_")}

    assert (PACKAGE / "py.typed").exists()
    compare(ast.parse((PACKAGE / "_core.pyi").read_text()).body, xflow._core)


def test_the_manual_runs(tmp_path):
    cv2 = pytest.importorskip("cv2")
    pytest.importorskip("torch")
    for index, name in enumerate("ab"):
        cv2.imwrite(str(tmp_path / f"{name}.png"), frame(index, colour=True))
    video = cv2.VideoWriter(str(tmp_path / "clip.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 25, (96, 72))
    for index in range(4):
        video.write(frame(index, colour=True))
    video.release()
    for page in ("README.md", "doc/python.md"):
        blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)
        assert blocks
        (tmp_path / "page.py").write_text("\n".join(blocks), encoding="utf-8")
        run("page.py", cwd=tmp_path)
    assert cv2.imread(str(tmp_path / "flow.png")).shape == (72, 96, 3)
