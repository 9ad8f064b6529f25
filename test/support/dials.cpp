// SPDX-License-Identifier: Apache-2.0
#include "support/dials.hpp"

namespace opencv_test {

void spoil(Mat& values, Draw& draw)
{
    if (!draw.flag("isSpoiled", 0.3) || values.depth() < CV_32F)
        return;
    Mat flat = values.reshape(1);
    RNG rng(draw.rng.next());
    for (const float bad : {NAN, INFINITY, -INFINITY})
        flat.row(rng.uniform(0, flat.rows)).col(rng.uniform(0, flat.cols)).setTo(bad);
}

double drawTypes(Draw& draw, const std::vector<Mat*>& frames)
{
    const int depths[] = {CV_8U, CV_32F, CV_8U, CV_16U, CV_16S, CV_64F};
    const double whites[] = {255, 1, 255, 4095, 20000, 255};
    const bool isMixed = draw.flag("mixesTypes", 0.2);
    int kind = 0, channels = 0;
    for (Mat* frame : frames)
    {
        if (channels == 0 || isMixed)
        {
            kind = draw.rng.uniform(0, 6);
            channels = std::array{1, 3, 4}[draw.rng.uniform(0, 3)];
        }
        const std::vector<Mat> planes(channels, *frame);
        merge(planes, *frame);
        frame->convertTo(*frame, depths[kind], whites[kind] / 255);
        draw.note("type", typeToString(frame->type()));
        spoil(*frame, draw);
    }
    return draw.flag("statesRange", 0.3) && !isMixed ? whites[kind] : 0;
}

void drawTypes(Dials dials, const std::vector<Mat*>& frames)
{
    dials.set("inputWhite", drawTypes(dials.draw, frames));
}

Mat drawOutput(Draw& draw, Size size, int type)
{
    return draw.flag("hasOutput", 0.7) ? Mat(size, type, Scalar::all(77)) : Mat();
}

Mat drawField(Draw& draw, Size size, int type)
{
    const double reach = draw.real("reach", 0.1, 300);
    RNG rng(draw.rng.next());
    Mat field = randomImage(size, type, -reach, reach, rng);
    spoil(field, draw);
    return field;
}

void expectShape(const Mat& result, Size size, int type)
{
    EXPECT_EQ(size, result.size());
    EXPECT_EQ(typeToString(type), typeToString(result.type()));
}

} // namespace opencv_test
