// SPDX-License-Identifier: Apache-2.0
#include <opencv2/xflow.hpp>

int main()
{
    cv::Mat frame(48, 64, CV_8UC1);
    cv::randu(frame, 0, 256);
    cv::Mat flow;
    cv::xflow::DISFlow::create()->calc(frame, frame, flow);
    return flow.size() == frame.size() && flow.type() == CV_32FC2 ? 0 : 1;
}
