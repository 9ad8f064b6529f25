// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_MASKS_HPP
#define XFLOW_APP_MASKS_HPP

#include "arguments.hpp"

#include <opencv2/core.hpp>

#include <optional>

namespace app {

//! The pixels that `--mask`, `--mask0`, `--mask1` and `--no-data` leave out.
class Masks
{
public:
    static Options options();

    Masks() = default;
    //! Reads the files. Throws UsageError if the method that methodOptions() describe takes no mask.
    explicit Masks(const Arguments& arguments);

    //! The mask of the first (0) or the second (1) frame of a pair, or an empty one. `name` is for messages.
    cv::Mat of(int side, const cv::Mat& frame, const std::string& name) const;

    const std::optional<double>& noData() const { return noData_; }

private:
    struct File
    {
        std::string path;
        cv::Mat mask;
    };

    std::vector<File> files_[2];
    std::optional<double> noData_;
};

//! 255 where every channel has this value.
cv::Mat pixelsOfValue(const cv::Mat& frame, double value);

//! Whether any pixel is finite and not masked.
bool hasValidPixel(const cv::Mat& frame, const cv::Mat& mask);

//! The frame with 0 under the mask, which may be empty.
cv::Mat blanked(const cv::Mat& frame, const cv::Mat& mask);

} // namespace app

#endif
