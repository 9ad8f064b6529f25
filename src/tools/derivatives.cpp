// SPDX-License-Identifier: Apache-2.0
// Divergence, curl and strain, from a least-squares plane through the known vectors round each pixel.

#include "precomp.hpp"

#include "opencv2/xflow/flow_algebra.hpp"

#include "tools/flow_field.hpp"
#include "tools/on_device.hpp"

#include <algorithm>

namespace cv::xflow {

namespace {

constexpr int MAX_RADIUS = 32;

//! flow_algebra.cl has the same order.
enum class Quantity
{
    Divergence,
    Curl,
    SmallStrain,
    GreenStrain
};

int channelsOf(Quantity quantity)
{
    return quantity < Quantity::SmallStrain ? 1 : 3;
}

//! `across` is (du/dx, dv/dx), and `down` is (du/dy, dv/dy).
Vec3d quantityOf(Quantity quantity, const Vec2d& across, const Vec2d& down)
{
    if (channelsOf(quantity) == 1)
        return {quantity == Quantity::Divergence ? across[0] + down[1] : across[1] - down[0]};
    const Vec3d small(across[0], down[1], (down[0] + across[1]) / 2);
    return quantity == Quantity::SmallStrain
               ? small
               : small + Vec3d(across.dot(across), down.dot(down), across.dot(down)) / 2;
}

//! Over the known vectors in one column of a window. `j` is their distance down from its centre.
struct ColumnSums
{
    double count = 0, j = 0, jj = 0;
    Vec2d vector, vectorJ;
};

//! The slopes across and down, or NaN.
std::pair<Vec2d, Vec2d> fitPlane(const std::vector<ColumnSums>& columns, int x, int radius)
{
    ColumnSums all;
    double i = 0, ii = 0, ij = 0;
    Vec2d vectorI;
    for (int offset = std::max(-radius, -x);
         offset <= std::min(radius, static_cast<int>(columns.size()) - 1 - x); offset++)
    {
        const ColumnSums& column = columns[x + offset];
        all = {all.count + column.count, all.j + column.j, all.jj + column.jj, all.vector + column.vector,
               all.vectorJ + column.vectorJ};
        i += offset * column.count;
        ii += offset * offset * column.count;
        ij += offset * column.j;
        vectorI += offset * column.vector;
    }
    // These three are whole numbers, so points in one line give exactly 0.
    const double a = all.count * ii - i * i, b = all.count * ij - i * all.j,
                 c = all.count * all.jj - all.j * all.j;
    const Vec2d pullI = all.count * vectorI - i * all.vector,
                pullJ = all.count * all.vectorJ - all.j * all.vector;
    const double scale = a * c > b * b ? 1 / (a * c - b * b) : NAN;
    return {(c * pullI - b * pullJ) * scale, (a * pullJ - b * pullI) * scale};
}

Mat deriveOnHost(const Mat2f& flow, int radius, Quantity quantity)
{
    const int channels = channelsOf(quantity);
    Mat result(flow.size(), CV_32FC(channels));
    forEachRowInParallel(flow.size(), [&](int y) {
        std::vector<ColumnSums> columns(flow.cols);
        for (int j = std::max(-radius, -y); j <= std::min(radius, flow.rows - 1 - y); j++)
        {
            for (int x = 0; x < flow.cols; x++)
            {
                const Vec2f& vector = flow(y + j, x);
                ColumnSums& sums = columns[x];
                if (isKnown(vector))
                    sums = {sums.count + 1, sums.j + j, sums.jj + j * j, sums.vector + Vec2d(vector),
                            sums.vectorJ + j * Vec2d(vector)};
            }
        }
        for (int x = 0; x < flow.cols; x++)
        {
            const auto [across, down] = fitPlane(columns, x, radius);
            const Vec3f values = isKnown(flow(y, x)) ? quantityOf(quantity, across, down) : Vec3d::all(NAN);
            std::copy_n(values.val, channels, result.ptr<float>(y, x));
        }
    });
    return result;
}

void derive(InputArray flow, OutputArray dst, int radius, Quantity quantity)
{
    checkField(flow, "flow");
    if (radius < 1 || radius > MAX_RADIUS)
        refuseValue("radius", radius, format("from 1 to %d", MAX_RADIUS));
    const int type = CV_32FC(channelsOf(quantity));
    checkOutput(dst, "dst", flow.size(), type);

    const auto probe = [&](const Mat& small, OutputArray result) { derive(small * 20, result, 1, quantity); };
    const auto job = [&](OpenCLBackend& backend) {
        ImageStack staging;
        const UMat vectors = backend.input(flow, staging);
        launchInto(backend, dst, vectors.size(), type, [&](const UMat& result) {
            backend.device.launch(algebraKernels(), "derive", Grid::pixels(vectors.size()), reads(vectors),
                                  radius, static_cast<int>(quantity), writes(result));
        });
    };
    if (flow.depth() != CV_32F ||
        !runToolOnDevice("the derivative of a flow", flow.isUMat() || dst.isUMat(), probe, job))
    {
        const Mat derived = deriveOnHost(flowField(flow, "flow"), radius, quantity);
        storePixels(derived, dst);
    }
}

} // namespace

void flowDivergence(InputArray flow, OutputArray dst, int radius)
{
    derive(flow, dst, radius, Quantity::Divergence);
}

void flowCurl(InputArray flow, OutputArray dst, int radius)
{
    derive(flow, dst, radius, Quantity::Curl);
}

void flowStrain(InputArray flow, OutputArray dst, int radius, int measure)
{
    if (measure != STRAIN_SMALL && measure != STRAIN_GREEN)
        refuseValue("measure", measure, "STRAIN_SMALL or STRAIN_GREEN");
    derive(flow, dst, radius, measure == STRAIN_SMALL ? Quantity::SmallStrain : Quantity::GreenStrain);
}

} // namespace cv::xflow
