// SPDX-License-Identifier: Apache-2.0
// The stages that fill in an image or a flow where it has no data, twice under the same names.
//
// The data are averaged in square cells, and those in cells of twice the side, up to a single one. From there
// back down, each cell near a hole corrects its parents' quadratic by a fit to the cells around it. So a fill
// carries on the slope and the curvature at a hole's rim, as far as there are data to tell them.

#ifndef OPENCV_XFLOW_HOLES_STAGES_HPP
#define OPENCV_XFLOW_HOLES_STAGES_HPP

#include "cpu/threads.hpp"
#include "ocl/device.hpp"

namespace cv::xflow::holes {

//! The side of the smallest cells, in pixels.
constexpr int CELL = 8;
//! A fit takes the cells within this reach, with Gaussian weights of this variance. Both are in cells.
constexpr int REACH = 2;
constexpr float VARIANCE = 1.21f;
//! It is added to the diagonal of a fit, which so keeps the parents' quadratic where data are few.
constexpr float RIDGE = 0.05f;
//! Data beside a hole are disturbed by it, so a cell that is not full soon falls to this share of its weight.
constexpr float RIM_WEIGHT = 0.05f;

//! The centre of the data is measured from that of the cell, in sides. An image uses only the first mean.
XFLOW_KERNEL_STRUCT(Cell, float weight, x, y, mean[2], holes, unused[2]);
//! For each channel, the factors of 1, x, y, xx, xy and yy, about the cell's centre and in its sides.
XFLOW_KERNEL_STRUCT(Model, float terms[6][2], unused[4]);

constexpr int CELL_TYPE = CV_32FC(sizeof(Cell) / sizeof(float)),
              MODEL_TYPE = CV_32FC(sizeof(Model) / sizeof(float));

inline Size cellsOf(Size size, int side)
{
    return {divUp(size.width, side), divUp(size.height, side)};
}

class CpuStages
{
public:
    explicit CpuStages(Isa /*isa*/) {}

    //! `values` has one or two channels of floats.
    static void average(const Mat& values, const Mat& valid, Mat& cells);
    static void merge(const Mat& finer, Mat& cells);
    //! Only the cells that have a hole, or touch one that does, get a model. `parents` may be empty.
    static void fit(const Mat& cells, const Mat& parents, Mat& models);
    //! A pixel that is not valid takes the mean of its valid neighbours or, if it has none, the models'
    //! value.
    static void fill(const Mat& models, const Mat& valid, const Mat& values);
    //! Where a vector starts on a valid pixel, and does not end on one that is not.
    static void trust(const Mat& flow, const Mat& validFrom, const Mat& validTo, Mat& trusted);
    //! A pixel of `frame` that is not valid takes what `other` shows of it, along `flow` or against it.
    static void borrow(const Mat& other, const Mat& flow, bool isAgainst, const Mat& valid, const Mat& frame);
};

class OpenCLStages
{
public:
    explicit OpenCLStages(Device& owner) : device(owner) {}

    void average(const ImageStack& values, const ImageStack& valid, ImageStack& cells) const;
    void merge(const ImageStack& finer, ImageStack& cells) const;
    void fit(const ImageStack& cells, const ImageStack& parents, ImageStack& models) const;
    void fill(const ImageStack& models, const ImageStack& valid, const ImageStack& values) const;
    void trust(const ImageStack& flow, const ImageStack& validFrom, const ImageStack& validTo,
               ImageStack& trusted) const;
    void borrow(const ImageStack& other, const ImageStack& flow, bool isAgainst, const ImageStack& valid,
                const ImageStack& frame) const;

private:
    Device& device;
};

//! Runs the stages of a fill, and keeps their memory.
template <typename Target>
class Filler
{
public:
    using Image = typename Target::Image;
    using Stages = typename Target::template Stages<CpuStages, OpenCLStages>;

    void fill(const Stages& stages, const Image& valid, const Image& values)
    {
        size_t count = 1;
        for (int side = CELL; side < std::max(values.cols, values.rows); side *= 2)
            count++;
        cells.resize(count);
        models.resize(count + 1);
        models.back() = Image();

        stages.average(values, valid, cells[0]);
        for (size_t i = 1; i < count; i++)
            stages.merge(cells[i - 1], cells[i]);
        for (size_t i = count; i > 0; i--)
            stages.fit(cells[i - 1], models[i], models[i - 1]);
        stages.fill(models[0], valid, values);
    }

private:
    std::vector<Image> cells, models;
};

} // namespace cv::xflow::holes

#endif
