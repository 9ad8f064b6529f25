// SPDX-License-Identifier: Apache-2.0
#include "support/checks.hpp"

#include <cstring>

namespace opencv_test {
namespace {

testing::AssertionResult hasSameShape(InputArray expected, InputArray actual)
{
    if (expected.size() == actual.size() && expected.type() == actual.type())
        return testing::AssertionSuccess();
    return testing::AssertionFailure()
           << "expected " << expected.size() << " " << typeToString(expected.type()) << ", got "
           << actual.size() << " " << typeToString(actual.type());
}

Mat1d valuesOf(InputArray image)
{
    Mat values;
    image.getMat().convertTo(values, CV_64F);
    return values.empty() ? values : values.reshape(1);
}

size_t countUnknowns(InputArray image)
{
    const Mat1d values = valuesOf(image);
    return values.empty() ? 0
                          : std::count_if(values.begin(), values.end(), [](double x) { return cvIsNaN(x); });
}

} // namespace

bool isAllUnknown(InputArray field)
{
    return !field.empty() && countUnknowns(field) == field.total() * field.channels();
}

double largestValue(InputArray values)
{
    double largest = 0;
    for (const double value : valuesOf(values))
    {
        if (cvIsNaN(value))
            return NAN;
        largest = std::max(largest, std::abs(value));
    }
    return largest;
}

double largestDifference(InputArray a, InputArray b)
{
    return hasSameShape(a, b) ? largestValue(valuesOf(a) - valuesOf(b)) : NAN;
}

double meanError(InputArray estimate, InputArray truth, InputArray mask)
{
    const auto ifComplete = [](const auto& score) {
        return score.missingPixels == 0 && score.validPixels > 0 ? score.epe : NAN;
    };
    return truth.channels() == 3 ? ifComplete(cv::xflow::evaluateSceneFlow(estimate, truth, mask))
                                 : ifComplete(cv::xflow::evaluateFlow(estimate, truth, mask));
}

testing::AssertionResult isClose(InputArray expected, InputArray actual, double tolerance,
                                 double outlierShare, Unknowns unknowns)
{
    if (!hasSameShape(expected, actual))
        return hasSameShape(expected, actual);
    if (isAllUnknown(expected))
        return testing::AssertionFailure() << "every expected value is NaN";
    if (unknowns == Unknowns::Fail && (countUnknowns(expected) > 0 || countUnknowns(actual) > 0))
        return testing::AssertionFailure() << "NaN in " << countUnknowns(expected) << " expected values and "
                                           << countUnknowns(actual) << " actual ones";
    Mat wanted, got;
    expected.getMat().convertTo(wanted, CV_64F);
    actual.getMat().convertTo(got, CV_64F);
    const int channels = wanted.channels();
    int outliers = 0;
    std::string first;
    for (int pixel = 0; pixel < static_cast<int>(wanted.total()); pixel++)
    {
        for (int channel = 0; channel < channels; channel++)
        {
            const double a = wanted.ptr<double>()[pixel * channels + channel];
            const double b = got.ptr<double>()[pixel * channels + channel];
            if (a == b || std::abs(a - b) <= tolerance * std::max(1.0, std::abs(a)) ||
                (cvIsNaN(a) && cvIsNaN(b)))
                continue;
            if (outliers++ == 0)
                first = cv::format("(%d, %d) channel %d is %.9g, not %.9g", pixel % wanted.cols,
                                   pixel / wanted.cols, channel, b, a);
            break;
        }
    }
    if (outliers <= outlierShare * wanted.total())
        return testing::AssertionSuccess();
    return testing::AssertionFailure() << outliers << " of " << wanted.total() << " pixels differ; " << first;
}

testing::AssertionResult hasSameBits(InputArray expected, InputArray actual)
{
    if (!hasSameShape(expected, actual))
        return hasSameShape(expected, actual);
    if (isAllUnknown(expected))
        return testing::AssertionFailure() << "every expected value is NaN";
    const Mat wanted = expected.getMat(), got = actual.getMat();
    for (int y = 0; y < wanted.rows; y++)
    {
        if (std::memcmp(wanted.ptr(y), got.ptr(y), wanted.cols * wanted.elemSize()) != 0)
            return testing::AssertionFailure()
                   << "row " << y << " differs; " << sameValues(wanted, got).message();
    }
    return testing::AssertionSuccess();
}

testing::AssertionResult isRefused(const std::function<void()>& call, const std::vector<std::string>& words)
{
    try
    {
        call();
    }
    catch (const cv::Exception& error)
    {
        for (const std::string& word : words)
        {
            if (error.err.find(word) == std::string::npos)
                return testing::AssertionFailure() << "'" << word << "' is not in: " << error.err;
        }
        return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "nothing was thrown";
}

double medianDistance(InputArray a, InputArray b)
{
    const Mat difference = a.getMat() - b.getMat();
    const Mat1f vectors = difference.reshape(1, static_cast<int>(difference.total()));
    Mat1f squares;
    cv::reduce(vectors.mul(vectors), squares, 1, REDUCE_SUM);
    patchNaNs(squares, FLT_MAX);
    float* middle = squares[0] + squares.rows / 2;
    std::nth_element(squares[0], middle, squares[0] + squares.rows);
    return std::sqrt(*middle);
}

} // namespace opencv_test
