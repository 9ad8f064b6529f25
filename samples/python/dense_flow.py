#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Computes the optical flow between two images, and writes it as flow.flo and as the picture flow.png."""

import argparse
import sys

import cv2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first")
    parser.add_argument("second")
    arguments = parser.parse_args()

    first, second = cv2.imread(arguments.first), cv2.imread(arguments.second)
    if first is None or second is None:
        sys.exit(f"Cannot read {arguments.first if first is None else arguments.second}")

    # With a UMat among the arguments, the work goes to the GPU if there is one.
    dis = cv2.xflow.DISFlow_create(cv2.xflow.DISFlow_PRESET_FAST)
    flow = dis.calc(cv2.UMat(first), cv2.UMat(second), None).get()
    print("Computed on", "OpenCL" if dis.getLastBackend() == cv2.xflow.BACKEND_OPENCL else "the CPU")

    # A good flow pulls the second image back onto the first.
    pulled_back = cv2.xflow.warpByFlow(second, flow)
    print(f"PSNR to the first image: {cv2.PSNR(first, second):.1f} dB as it is, "
          f"{cv2.PSNR(first, pulled_back):.1f} dB after warping")

    cv2.xflow.writeFlow("flow.flo", flow)
    if not cv2.imwrite("flow.png", cv2.xflow.flowToColor(flow)):
        sys.exit("Cannot write flow.png")


if __name__ == "__main__":
    try:
        main()
    except cv2.error as error:
        sys.exit(str(error).strip())
