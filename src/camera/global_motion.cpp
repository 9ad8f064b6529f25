// SPDX-License-Identifier: Apache-2.0
// The public calls on a frame's motion as a whole.
#include "precomp.hpp"

#include "backend/transfer.hpp"
#include "camera/cells.hpp"
#include "frames/image_params.hpp"
#include "tools/flow_field.hpp"

#include <algorithm>

namespace cv::xflow {
namespace camera {
namespace {

//! With fewer usable vectors than this, the grid is made finer.
constexpr size_t ENOUGH_MATCHES = CELL_COUNT / 4;

bool isFlat(const std::vector<Match>& matches)
{
    return std::all_of(matches.begin(), matches.end(),
                       [](const Match& match) { return norm(match.vector) < 1e-3; });
}

//! For a mask or a sparse flow, which the usual grid may all but miss.
std::vector<Match> gatherMatches(const Mat2f& flow, const Mat1b& mask)
{
    for (int side = Cells(flow.size()).side;; side /= 2)
    {
        const Cells cells(flow.size(), side);
        std::vector<Match> matches;
        for (int row = 0; row < cells.count.height; row++)
        {
            for (int column = 0; column < cells.count.width; column++)
            {
                const Point at = cells.centreOf(column, row);
                if ((mask.empty() || mask(at) != 0) && isKnown(flow(at)))
                    matches.push_back({at, flow(at)});
            }
        }
        if (matches.size() >= ENOUGH_MATCHES || side == 1)
            return matches;
    }
}

} // namespace

CameraMotion judgeCamera(const Mat1f& first, const Mat1f& second, const Mat2f& vectors, Size frame)
{
    const Cells cells(frame);
    const Relation relation = compareScenes(first, second, vectors, cells);
    const std::vector<Match> matches = matchesOf(vectors, cells);
    CameraMotion motion;
    motion.isCut = relation == Relation::CUT;
    if (relation == Relation::FOLLOWED)
        motion.camera = fitModel(matches, GlobalMotion::HOMOGRAPHY, frame);
    double sum = 0;
    for (const Match& match : matches)
        sum += norm(match.to() - mapped(motion.camera.matrix, match.from));
    motion.objectMotion = matches.empty() ? NAN : sum / static_cast<double>(matches.size());
    return motion;
}

} // namespace camera

GlobalMotion estimateGlobalMotion(InputArray flow, int model, InputArray mask)
{
    using namespace camera;
    if (model < GlobalMotion::TRANSLATION || model > GlobalMotion::HOMOGRAPHY)
        refuseValue("model", model, "GlobalMotion::TRANSLATION, SIMILARITY, AFFINE or HOMOGRAPHY");
    if (flow.empty())
        return {};
    checkField(flow, "flow");
    checkMask(mask, "mask", flow, "flow");
    std::vector<Match> matches = matchesOf(CellReader().vectors(flow), Cells(flow.size()));
    // Motion under the mask shows that the frames were not blank, and so that a still background is real.
    const bool seemsFlat = isFlat(matches);
    if (!mask.empty() || matches.size() < ENOUGH_MATCHES)
        matches = gatherMatches(flowField(flow, "flow"), fetchPixels(mask));
    return seemsFlat && isFlat(matches) ? GlobalMotion() : fitModel(std::move(matches), model, flow.size());
}

CameraMotion measureCameraMotion(InputArray I0, InputArray I1, InputArray flow)
{
    checkImage(I0, "I0");
    checkImage(I1, "I1");
    checkField(flow, "flow");
    checkSameSize(I0, "I0", I1, "I1");
    checkSameSize(I0, "I0", flow, "flow");
    camera::CellReader reader;
    return camera::judgeCamera(reader.thumbnail(I0), reader.thumbnail(I1), reader.vectors(flow), flow.size());
}

} // namespace cv::xflow
