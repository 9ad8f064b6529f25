// SPDX-License-Identifier: Apache-2.0
// Keeps the corners apart. Each choice depends on the ones before, so this runs on the host for both
// backends.
#include "precomp.hpp"

#include "corners/stages.hpp"
#include "cpu/ranking.hpp"

namespace cv::xflow::corners {
namespace {

//! A bit for each pixel, set where a corner would be too near to another.
class Crowding
{
public:
    Crowding(Size image, double minDistance)
        : size(image), wordsInRow(divUp(image.width, WORD)),
          words(static_cast<size_t>(wordsInRow) * image.height)
    {
        for (int dy = 0; dy < minDistance && dy < size.height; dy++)
        {
            const double halfChord = std::sqrt(minDistance * minDistance - static_cast<double>(dy) * dy);
            reaches.push_back(cvCeil(std::min<double>(halfChord, size.width)) - 1);
        }
    }

    bool isFree(Point at) const { return (words[at.y * wordsInRow + at.x / WORD] >> (at.x % WORD) & 1) == 0; }

    void occupy(Point at)
    {
        const int height = static_cast<int>(reaches.size());
        for (int y = std::max(at.y - height + 1, 0); y < std::min(at.y + height, size.height); y++)
        {
            const int reach = reaches[std::abs(y - at.y)];
            const unsigned first = std::max(at.x - reach, 0), last = std::min(at.x + reach, size.width - 1);
            uint64* row = &words[static_cast<size_t>(y) * wordsInRow];
            uint64 bits = ALL << (first % WORD);
            for (unsigned word = first / WORD; word < last / WORD; word++, bits = ALL)
                row[word] |= bits;
            row[last / WORD] |= bits & (ALL >> (WORD - 1 - last % WORD));
        }
    }

private:
    static constexpr int WORD = 64;
    static constexpr uint64 ALL = ~uint64(0);

    Size size;
    int wordsInRow;
    std::vector<uint64> words;
    std::vector<int>
        reaches; //!< How far a corner's disc reaches sideways, at each distance above or below it.
};

} // namespace

std::vector<Peak> chooseCorners(const std::function<std::vector<Peak>(int)>& strongestPeaks, Size image,
                                int most, double minDistance, const std::vector<Point2f>& occupied)
{
    Crowding crowding(image, minDistance);
    for (const Point2f& point : occupied)
        crowding.occupy(point);
    std::vector<Peak> corners;
    size_t seen = 0;
    // Most peaks are weak and never get their turn. A few for each corner are usually enough.
    for (int64 wanted = 3 * (most + static_cast<int64>(occupied.size()));;
         wanted = 4 * static_cast<int64>(seen))
    {
        std::vector<Peak> peaks = strongestPeaks(static_cast<int>(std::min<int64>(wanted, image.area())));
        // Among equals OpenCV takes the last pixel first.
        sortStrongestFirst(peaks,
                           [](const Peak& a, const Peak& b) { return a.y != b.y ? a.y > b.y : a.x > b.x; });
        for (; seen < peaks.size(); seen++)
        {
            const Point at(peaks[seen].x, peaks[seen].y);
            if (!crowding.isFree(at))
                continue;
            corners.push_back(peaks[seen]);
            if (static_cast<int>(corners.size()) == most)
                return corners;
            crowding.occupy(at);
        }
        if (static_cast<int64>(peaks.size()) < wanted)
            return corners;
    }
}

} // namespace cv::xflow::corners
