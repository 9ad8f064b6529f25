// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "profile/profile.hpp"

#include <atomic>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <numeric>
#include <tuple>

namespace cv::xflow {
namespace {

class Profile
{
public:
    ~Profile() { print(); }

    void record(const char* name, Size size, double seconds)
    {
        const std::lock_guard<std::mutex> lock(mutex);
        samples[{name, size.width, size.height}].push_back(seconds);
    }

    void print()
    {
        const std::lock_guard<std::mutex> lock(mutex);
        if (samples.empty())
            return;
        std::fprintf(stderr, "%-24s %13s %8s %11s %10s\n", "stage", "size", "runs", "median us", "total ms");
        for (auto& [stage, times] : samples)
        {
            const auto& [name, cols, rows] = stage;
            std::sort(times.begin(), times.end());
            std::fprintf(stderr, "%-24s %7dx%-5d %8zu %11.1f %10.3f\n", name.c_str(), cols, rows,
                         times.size(), times[times.size() / 2] * 1e6,
                         std::accumulate(times.begin(), times.end(), 0.0) * 1e3);
        }
        samples.clear();
    }

    std::map<std::string, double> takePixels()
    {
        const std::lock_guard<std::mutex> lock(mutex);
        std::map<std::string, double> pixels;
        for (const auto& [stage, times] : samples)
        {
            const auto& [name, cols, rows] = stage;
            pixels[name] += static_cast<double>(times.size()) * cols * rows;
        }
        samples.clear();
        return pixels;
    }

private:
    std::mutex mutex;
    std::map<std::tuple<std::string, int, int>, std::vector<double>> samples;
};

Profile& profile()
{
    static Profile instance;
    return instance;
}

std::atomic<bool> isCounting = false;

struct CountingScope
{
    CountingScope() { isCounting = true; }
    ~CountingScope() { isCounting = false; }
};

} // namespace

bool isProfiling()
{
    static const char* const value = std::getenv("OPENCV_XFLOW_PROFILE");
    return isCounting || (value != nullptr && *value != '\0' && std::strcmp(value, "0") != 0);
}

void recordStage(const char* name, Size size, double seconds)
{
    profile().record(name, size, seconds);
}

void printProfile()
{
    profile().print();
}

std::map<std::string, double> countStagePixels(const std::function<void()>& call)
{
    printProfile();
    const CountingScope counting;
    call();
    return profile().takePixels();
}

} // namespace cv::xflow
