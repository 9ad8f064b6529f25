// SPDX-License-Identifier: Apache-2.0
#include "point_cloud.hpp"

#include <opencv2/imgproc.hpp>

#include <cmath>

namespace app {
namespace {

cv::Mat3b toBgr(const cv::Mat& image)
{
    cv::Mat bytes = image;
    if (image.depth() != CV_8U)
    {
        cv::Mat values;
        image.reshape(1).convertTo(values, CV_32F);
        const cv::Mat isFinite = cv::abs(values) <= FLT_MAX;
        cv::Mat stretched = cv::Mat::zeros(values.size(), CV_8U);
        cv::normalize(values, stretched, 0, 255, cv::NORM_MINMAX, CV_8U, isFinite);
        bytes = stretched.reshape(image.channels());
    }
    if (bytes.channels() == 1)
        cv::cvtColor(bytes, bytes, cv::COLOR_GRAY2BGR);
    return bytes;
}

void appendLittleEndian(std::vector<uchar>& bytes, const cv::Vec3f& vector)
{
    for (const float component : vector.val)
    {
        Cv32suf bits;
        bits.f = component;
        for (int shift = 0; shift < 32; shift += 8)
            bytes.push_back(static_cast<uchar>(bits.u >> shift));
    }
}

} // namespace

std::vector<uchar> encodePointCloud(const cv::Mat& image, const cv::Mat1f& metres, const cv::Mat3f& motion,
                                    const cv::Matx33d& camera)
{
    const cv::Mat3b colors = toBgr(image);
    const cv::Matx33d toRay = camera.inv();
    std::vector<uchar> bytes;
    size_t count = 0;
    for (int y = 0; y < motion.rows; y++)
        for (int x = 0; x < motion.cols; x++)
        {
            if (std::isnan(motion(y, x)[0]))
                continue;
            appendLittleEndian(bytes, toRay * cv::Vec3d(x, y, 1) * metres(y, x));
            for (const int channel : {2, 1, 0})
                bytes.push_back(colors(y, x)[channel]);
            appendLittleEndian(bytes, motion(y, x));
            count++;
        }

    const std::string header = cv::format(
        "ply\nformat binary_little_endian 1.0\n"
        "comment metres; x right, y down, z forward; vx, vy, vz is the motion to the second frame\n"
        "element vertex %zu\n"
        "property float x\nproperty float y\nproperty float z\n"
        "property uchar red\nproperty uchar green\nproperty uchar blue\n"
        "property float vx\nproperty float vy\nproperty float vz\n"
        "end_header\n",
        count);
    bytes.insert(bytes.begin(), header.begin(), header.end());
    return bytes;
}

} // namespace app
