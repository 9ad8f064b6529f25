# SPDX-License-Identifier: Apache-2.0
"""Writes small valid flow files, in every variant that the readers take, to a folder for each format."""

import io
import itertools
import math
import struct
import sys
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

SIZES = [(1, 1), (3, 2), (2, 5)]


def floats(order: str, code: str, count: int) -> bytes:
    values = itertools.cycle([1.5, -0.25, 0.0, 300.0, math.nan, 7.0, -math.inf])
    return struct.pack(f"{order}{count}{code}", *itertools.islice(values, count))


def flo(width: int, height: int) -> Iterator[bytes]:
    yield b"PIEH" + struct.pack("<ii", width, height) + floats("<", "f", 2 * width * height)


def chunk(name: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def png(width: int, height: int) -> Iterator[bytes]:
    extras = [b"", chunk(b"tRNS", bytes(6)), chunk(b"gAMA", bytes([0, 1, 0, 0])) + chunk(b"tEXt", b"a\0b")]
    for (color, channels), level, extra in itertools.product([(2, 3), (6, 4)], [0, 9], extras):
        rows = b"".join(bytes([y % 5, *range(2 * channels * width)]) for y in range(height))
        header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 16, color, 0, 0, 0))
        data = chunk(b"IDAT", zlib.compress(rows, level))
        yield b"\x89PNG\r\n\x1a\n" + header + extra + data + chunk(b"IEND", b"")


def pfm(width: int, height: int) -> Iterator[bytes]:
    for (name, channels), (order, scale), end in itertools.product(
            [("PF", 3), ("Pf", 1)], [("<", "-1.0"), (">", "2e0")], ["\n", " \r\n"]):
        header = f"{name}{end}{width} {height}{end}{scale}{end}"
        yield header.encode() + floats(order, "f", channels * width * height)


def npy(width: int, height: int) -> Iterator[bytes]:
    shapes = [(height, width), (height, width, 2), (2, height, width),
              (1, height, width, 3), (3, height, width)]
    for shape, code, (order, version), fortran in itertools.product(
            shapes, "efd", [("<", 1), (">", 2)], [False, True]):
        text = repr({"descr": f"{order}f{struct.calcsize(code)}", "fortran_order": fortran, "shape": shape})
        length = struct.pack("<H" if version == 1 else "<I", len(text))
        header = b"\x93NUMPY" + bytes([version, 0]) + length + text.encode()
        yield header + floats(order, code, math.prod(shape))


def npz(width: int, height: int) -> Iterator[bytes]:
    for array, method, names in itertools.product(
            list(npy(width, height))[::13], [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED],
            [["arr_0"], ["depth", "flow"]]):
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w", method) as archive:
            for name in names:
                archive.writestr(f"{name}.npy", array)
        yield file.getvalue()


def exr(width: int, height: int) -> Iterator[bytes]:
    def attribute(name: str, kind: str, value: bytes) -> bytes:
        return f"{name}\0{kind}\0".encode() + struct.pack("<i", len(value)) + value

    window = struct.pack("<4i", 0, 0, width - 1, height - 1)
    for names in "Z", "GR", "BGR", "ABGRZ":
        channels = b"".join(f"{name}\0".encode() + struct.pack("<4i", 2, 0, 1, 1) for name in names) + b"\0"
        header = b"v/1\1\2\0\0\0" + b"".join(itertools.starmap(attribute, [
            ("channels", "chlist", channels), ("compression", "compression", b"\0"),
            ("dataWindow", "box2i", window), ("displayWindow", "box2i", window)])) + b"\0"
        row = floats("<", "f", len(names) * width)
        starts = [len(header) + 8 * height + y * (8 + len(row)) for y in range(height)]
        rows = [struct.pack("<2i", y, len(row)) + row for y in range(height)]
        yield header + struct.pack(f"<{height}Q", *starts) + b"".join(rows)


def main() -> None:
    for make in flo, png, pfm, npy, npz, exr:
        folder = Path(sys.argv[1], make.__name__)
        folder.mkdir(parents=True, exist_ok=True)
        for index, data in enumerate(data for size in SIZES for data in make(*size)):
            (folder / f"seed-{index}").write_bytes(data)


if __name__ == "__main__":
    main()
