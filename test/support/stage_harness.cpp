// SPDX-License-Identifier: Apache-2.0
#include "support/stage_harness.hpp"

namespace opencv_test {
namespace {

Mat mergeFirst(std::vector<Mat> planes, int channels)
{
    if (channels > 0)
        planes.resize(channels);
    Mat merged;
    cv::merge(planes, merged);
    return merged;
}

} // namespace

Planes CpuRig::field(const Mat& values, int border)
{
    Planes field;
    if (values.empty())
        return field;
    field.create(values.size(), values.channels(), values.depth(), border);
    for (int i = 0; i < values.channels(); i++)
        extractChannel(values, field.mat(i), i);
    if (border > 0)
        field.replicateBorder();
    return field;
}

Mat CpuRig::fetch(const Planes& field, int channels)
{
    std::vector<Mat> planes(field.count());
    for (int i = 0; i < field.count(); i++)
        planes[i] = field.mat(i);
    return mergeFirst(planes, channels);
}

ImageStack OpenCLRig::field(const Mat& values, int /*border*/)
{
    if (values.channels() != 3)
        return asDeviceRegion(values);
    return asDeviceRegion(mergeFirst({values, Mat::zeros(values.size(), values.depth())}, 0));
}

Mat OpenCLRig::fetch(const UMat& field, int channels)
{
    std::vector<Mat> planes;
    cv::split(field.getMat(ACCESS_READ), planes);
    return mergeFirst(planes, channels);
}

std::vector<Size> awkwardSizes()
{
    return {{1, 1},   {2, 3},   {1, 19},  {23, 1},   {8, 8},   {17, 9},
            {32, 16}, {49, 33}, {64, 65}, {131, 97}, {531, 75}};
}

void forEachCpuRig(const std::function<void(CpuRig&)>& body)
{
    const ThreadsScope threads(3);
    for (const Isa isa : availableIsas())
    {
        SCOPED_TRACE(isa == Isa::Baseline ? "baseline" : isa == Isa::Avx2 ? "AVX2" : "AVX-512");
        CpuRig rig = {isa};
        body(rig);
    }
}

} // namespace opencv_test
