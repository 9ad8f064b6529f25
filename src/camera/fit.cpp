// SPDX-License-Identifier: Apache-2.0
// A robust fit of one motion to many vectors. RANSAC finds the motion that most of them share. But it trusts
// all within its threshold alike, so reweighted least squares then closes in on the most exact ones.
#include "precomp.hpp"

#include "camera/cells.hpp"

#if defined(XFLOW_HAVE_ESTIMATORS) && CV_VERSION_MAJOR >= 5
#include "opencv2/geometry.hpp"
#elif defined(XFLOW_HAVE_ESTIMATORS)
#include "opencv2/calib3d.hpp"
#endif

#include <optional>

namespace cv::xflow::camera {
namespace {

//! The matches that the first guess looks at, and those of all rounds but the last.
constexpr int GUESS_MATCHES = 200, ROUND_MATCHES = 1000, MAX_ROUNDS = 20;

//! RANSAC stops after this many samples, or when it is this sure that one had no outlier.
constexpr int MAX_TRIALS = 300;
constexpr double CONFIDENCE = 0.999;

//! A match has no weight beyond this many times the median miss of those that have some.
constexpr double REACH = 3;

//! Some motion has nearly this share of any flow by chance.
constexpr double LEAST_SHARE = 0.02;

//! Its columns are the ways in which a model may change the first eight entries of the identity.
Mat1d freedomsOf(int model)
{
    if (model == GlobalMotion::TRANSLATION)
        return Mat1d({2, 8}, {0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0}).t();
    if (model != GlobalMotion::SIMILARITY)
        return Mat1d::eye(8, model == GlobalMotion::AFFINE ? 6 : 8);
    Mat1d freedoms;
    hconcat(freedomsOf(GlobalMotion::TRANSLATION),
            Mat1d({2, 8}, {1, 0, 0, 0, 1, 0, 0, 0, 0, -1, 0, 1, 0, 0, 0, 0}).t(), freedoms);
    return freedoms;
}

//! Weighted least squares for a homography H, on the equations `H p = (h31 x + h32 y + 1) q`.
class LeastSquares
{
public:
    explicit LeastSquares(Size frame)
        : centre(frame.width / 2.0, frame.height / 2.0), unit(std::max(centre.x, centre.y))
    {}

    void add(const Match& match, double weight)
    {
        const Point2d p = (Point2d(match.from) - centre) * (1 / unit), q = (match.to() - centre) * (1 / unit);
        const double products[] = {p.x * p.x, p.x * p.y, p.x, p.y * p.y, p.y, 1};
        const double factors[] = {weight, weight * q.x, weight * q.y, weight * q.dot(q)};
        for (int k = 0; k < 4; k++)
            for (int i = 0; i < 6; i++)
                sums[k][i] += factors[k] * products[i];
    }

    //! Nothing if the points do not settle the model, as when they are on one line.
    std::optional<Matx33d> solve(const Mat1d& freedoms) const
    {
        constexpr int PRODUCT_OF[3][3] = {{0, 1, 2}, {1, 3, 4}, {2, 4, 5}};
        Matx<double, 9, 9> all;
        for (int i = 0; i < 3; i++)
        {
            for (int j = 0; j < 3; j++)
            {
                const int product = PRODUCT_OF[i][j];
                all(i, j) = all(3 + i, 3 + j) = sums[0][product];
                all(i, 6 + j) = all(6 + j, i) = -sums[1][product];
                all(3 + i, 6 + j) = all(6 + j, 3 + i) = -sums[2][product];
                all(6 + i, 6 + j) = sums[3][product];
            }
        }
        const Matx33d identity = Matx33d::eye();
        const Mat1d normal = freedoms.t() * Mat(all.get_minor<8, 8>(0, 0)) * freedoms;
        const Mat1d gradient = freedoms.t() * Mat(all.get_minor<8, 9>(0, 0) * identity.reshape<9, 1>());
        Mat1d inverse;
        if (invert(normal, inverse, DECOMP_CHOLESKY) == 0 || !(trace(normal)[0] * trace(inverse)[0] < 1e11))
            return {};
        const Mat1d change = freedoms * (inverse * gradient);
        Matx33d matrix = identity;
        for (int i = 0; i < 8; i++)
            matrix.val[i] -= change(i);
        const Matx33d toPixels(unit, 0, centre.x, 0, unit, centre.y, 0, 0, 1);
        return toPixels * matrix * toPixels.inv();
    }

private:
    //! The sums are well conditioned in coordinates of about -1 to 1.
    Point2d centre;
    double unit;
    double sums[4][6] = {};
};

//! The squared distances of the first `count` matches from a motion.
std::vector<double> missesOf(const std::vector<Match>& matches, size_t count, const Matx33d& matrix)
{
    std::vector<double> misses(std::min(count, matches.size()));
    for (size_t i = 0; i < misses.size(); i++)
    {
        const Point2d miss = mapped(matrix, matches[i].from) - matches[i].to();
        misses[i] = std::isfinite(miss.dot(miss)) ? miss.dot(miss) : DBL_MAX;
    }
    return misses;
}

double shareWithin(const std::vector<double>& misses, double distance)
{
    const int64 count =
        std::count_if(misses.begin(), misses.end(), [&](double miss) { return miss <= distance * distance; });
    return static_cast<double>(count) / static_cast<double>(misses.size());
}

double medianWithin(std::vector<double> misses, double reach)
{
    misses.erase(
        std::remove_if(misses.begin(), misses.end(), [&](double miss) { return miss > reach * reach; }),
        misses.end());
    if (misses.empty())
        return reach;
    const auto middle = misses.begin() + static_cast<ptrdiff_t>(misses.size() / 2);
    std::nth_element(misses.begin(), middle, misses.end());
    return std::sqrt(*middle);
}

//! RANSAC for translations, and for the other models where OpenCV's is missing.
Matx33d bestOfSamples(const std::vector<Match>& matches, int count, int model, Size frame, double tolerance)
{
    const Mat1d freedoms = freedomsOf(model);
    const int sampleSize = freedoms.cols / 2;
    RNG rng(1);
    Matx33d best = Matx33d::eye();
    double bestShare = 0;
    const auto chanceOfNoCleanSample = [&](int trials) {
        return std::pow(1 - std::pow(bestShare, sampleSize), trials);
    };
    for (int trial = 0; trial < MAX_TRIALS && chanceOfNoCleanSample(trial) > 1 - CONFIDENCE; trial++)
    {
        LeastSquares equations(frame);
        for (int i = 0; i < sampleSize; i++)
            equations.add(matches[rng.uniform(0, count)], 1);
        const Matx33d fitted = equations.solve(freedoms).value_or(best);
        const double share = shareWithin(missesOf(matches, count, fitted), tolerance);
        best = share > bestShare ? fitted : best;
        bestShare = std::max(bestShare, share);
    }
    return best;
}

Matx33d firstGuess(const std::vector<Match>& matches, int model, Size frame, double tolerance)
{
    const int count = std::min(static_cast<int>(matches.size()), GUESS_MATCHES);
#ifdef XFLOW_HAVE_ESTIMATORS
    std::vector<Point2f> from, to;
    for (int i = 0; i < count; i++)
    {
        from.push_back(matches[i].from);
        to.emplace_back(matches[i].to());
    }
    Mat found;
    if (model == GlobalMotion::SIMILARITY && count >= 2)
        found = estimateAffinePartial2D(from, to, noArray(), RANSAC, tolerance, MAX_TRIALS, CONFIDENCE, 0);
    else if (model == GlobalMotion::AFFINE && count >= 3)
        found = estimateAffine2D(from, to, noArray(), RANSAC, tolerance, MAX_TRIALS, CONFIDENCE, 0);
    else if (model == GlobalMotion::HOMOGRAPHY && count >= 4)
        found = findHomography(from, to, RANSAC, tolerance, noArray(), MAX_TRIALS, CONFIDENCE);
    if (!found.empty())
    {
        Matx33d guess = Matx33d::eye();
        found.copyTo(Mat(guess, false).rowRange(0, found.rows));
        return guess;
    }
#endif
    return bestOfSamples(matches, count, model, frame, tolerance);
}

} // namespace

Point2d mapped(const Matx33d& matrix, Point2d point)
{
    const Vec3d image = matrix * Vec3d(point.x, point.y, 1);
    return Point2d(image[0], image[1]) * (1 / image[2]);
}

GlobalMotion fitModel(std::vector<Match> matches, int model, Size frame)
{
    if (matches.empty())
        return {};
    // After a shuffle, the first few are spread over the frame.
    RNG rng(1);
    for (int i = 1; i < static_cast<int>(matches.size()); i++)
        std::swap(matches[i], matches[rng.uniform(0, i + 1)]);
    const double side = std::max(frame.width, frame.height), tolerance = std::max(side / 1000, 1.0);
    const Mat1d freedoms = freedomsOf(model);

    Matx33d matrix = firstGuess(matches, model, frame, tolerance);
    // A guess that few matches support must be free to move far.
    double reach =
        shareWithin(missesOf(matches, ROUND_MATCHES, matrix), tolerance) > 0.3 ? 2 * tolerance : side;
    bool isLast = false;
    for (int round = 1; round <= MAX_ROUNDS; round++)
    {
        const std::vector<double> misses = missesOf(matches, isLast ? matches.size() : ROUND_MATCHES, matrix);
        const double lastReach = reach;
        reach = isLast ? reach : std::max(REACH * medianWithin(misses, reach), tolerance / 20);
        LeastSquares equations(frame);
        for (size_t i = 0; i < misses.size(); i++)
        {
            // Tukey's weight.
            const double room = std::max(1 - misses[i] / (reach * reach), 0.0);
            equations.add(matches[i], room * room);
        }
        const std::optional<Matx33d> fitted = equations.solve(freedoms);
        if (!fitted)
            return {};
        matrix = *fitted;
        if (isLast)
            break;
        isLast = round + 1 == MAX_ROUNDS || std::abs(reach - lastReach) < 0.03 * reach;
    }

    GlobalMotion motion;
    motion.inlierShare = shareWithin(missesOf(matches, matches.size(), matrix), tolerance);
    if (motion.inlierShare < LEAST_SHARE || !(std::abs(matrix(2, 2)) > DBL_EPSILON))
        return {};
    for (int i = 0; i < 9; i++)
        motion.matrix.val[i] = matrix.val[i] / matrix(2, 2);
    return motion;
}

} // namespace cv::xflow::camera
