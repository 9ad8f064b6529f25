// SPDX-License-Identifier: Apache-2.0
// What the subjects of random_jobs.hpp draw their calls with.
#ifndef OPENCV_XFLOW_TEST_SUPPORT_DIALS_HPP
#define OPENCV_XFLOW_TEST_SUPPORT_DIALS_HPP

#include "support/random_jobs.hpp"

namespace opencv_test {

//! Draws settings into a job.
struct Dials
{
    Draw& draw;
    Job& job;

    double set(const char* name, double value) { return job.settings.emplace_back(name, value).second; }
    void real(const char* name, double low, double high) { set(name, draw.real(name, low, high)); }
    void flag(const char* name, double chance = 0.5) { set(name, draw.flag(name, chance)); }
    void integer(const char* name, int low, int high) { set(name, draw.integer(name, low, high)); }
    //! A count that the time grows with.
    void effort(const char* name, int low, int brief, int high)
    {
        integer(name, low, draw.isBrief ? brief : high);
    }
};

template <typename Class>
Subject subjectOf(const char* name, const std::function<Ptr<Class>()>& create,
                  const std::function<Job(Draw&, Size)>& draw)
{
    return {name, draw, create, [](const Algorithm& algorithm) {
                return dynamic_cast<const Class&>(algorithm).getLastBackend();
            }};
}

//! Puts NaN and infinity here and there in floats.
void spoil(Mat& values, Draw& draw);
//! Gives 8-bit grey frames a random type, and returns the level of white if that is to be stated, or else 0.
double drawTypes(Draw& draw, const std::vector<Mat*>& frames);
//! The same, and sets the range.
void drawTypes(Dials dials, const std::vector<Mat*>& frames);
//! What an output holds beforehand: nothing, or values to overwrite.
Mat drawOutput(Draw& draw, Size size, int type);
Mat drawField(Draw& draw, Size size, int type = CV_32FC2);
void expectShape(const Mat& result, Size size, int type);

//! Corners, Lucas-Kanade and the point tracker.
std::vector<Subject> trackingSubjects();

} // namespace opencv_test

#endif
