// SPDX-License-Identifier: Apache-2.0
#include "messages.hpp"

#include <opencv2/core.hpp>
#include <opencv2/core/utils/logger.hpp>

#include <algorithm>
#include <cstdio>

namespace app {

void report(std::string message)
{
    std::replace(message.begin(), message.end(), '\n', ' ');
    std::fprintf(stderr, "xflow: %s\n", message.c_str());
}

void warnInLibrarysPlace(const std::string& warning)
{
    report("warning: " + warning);
    namespace logging = cv::utils::logging;
    logging::setLogLevel(std::min(logging::getLogLevel(), logging::LOG_LEVEL_ERROR));
}

std::string causeOf(const std::exception& error)
{
    if (const auto* fromOpenCV = dynamic_cast<const cv::Exception*>(&error))
        return fromOpenCV->err;
    return dynamic_cast<const std::bad_alloc*>(&error) ? "out of memory" : error.what();
}

std::string quote(const std::string& text)
{
    return "'" + text + "'";
}

} // namespace app
