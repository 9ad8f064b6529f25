// SPDX-License-Identifier: Apache-2.0

// Follows corners through a video, and draws the trails of those that are left on its last frame, as
// tracks.png.

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <opencv2/videoio.hpp>
#include <opencv2/xflow.hpp>

#include <iostream>
#include <map>

int main(int argc, char** argv)
try
{
    cv::VideoCapture capture;
    if (argc != 2 || !capture.open(argv[1]))
    {
        std::cerr << "Usage: " << argv[0] << " VIDEO (readable)\n";
        return 2;
    }

    const cv::Ptr<cv::xflow::PointTracker> tracker = cv::xflow::PointTracker::create(200);
    std::map<int, std::vector<cv::Point>> trails;
    std::vector<cv::Point2f> points;
    std::vector<int> ids;
    cv::Mat frame, picture;
    while (capture.read(frame))
    {
        // A point keeps its id for as long as it is followed.
        tracker->track(frame, points, ids);
        for (size_t i = 0; i < ids.size(); i++)
            trails[ids[i]].emplace_back(points[i]);
        frame.copyTo(picture);
    }

    for (const int id : ids)
    {
        cv::polylines(picture, trails[id], false, cv::Scalar(0, 255, 255), 1, cv::LINE_AA);
        cv::circle(picture, trails[id].back(), 2, cv::Scalar(0, 0, 255), cv::FILLED, cv::LINE_AA);
    }
    std::cout << ids.size() << " points are left of " << trails.size() << "\n";
    return cv::imwrite("tracks.png", picture) ? 0 : 1;
}
catch (const cv::Exception& error)
{
    std::cerr << error.err << "\n";
    return 1;
}
