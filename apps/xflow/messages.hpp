// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_MESSAGES_HPP
#define XFLOW_APP_MESSAGES_HPP

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace app {

//! A wrong call, exit status 2. Any other exception is a failed job, exit status 1.
class UsageError : public std::runtime_error
{
public:
    using std::runtime_error::runtime_error;
};

//! Prints one line on standard error.
void report(std::string message);

//! Reports a warning, and silences the library's, which would say the same without the file's name.
void warnInLibrarysPlace(const std::string& warning);

//! What went wrong, without cv::Exception's version, source file and function.
std::string causeOf(const std::exception& error);

std::string quote(const std::string& text);

//! A word that the user may give, for choose().
template <typename Value>
struct Named
{
    const char* name;
    Value value;
};

inline std::string nameOf(const std::string& name)
{
    return name;
}

template <typename Item>
std::string nameOf(const Item& item)
{
    return item.name;
}

//! "a, b or c", from names or from items that have a `name`.
template <typename Item>
std::string listNames(const std::vector<Item>& items)
{
    std::string list;
    for (size_t i = 0; i < items.size(); i++)
        list.append(i == 0 ? "" : i + 1 < items.size() ? ", " : " or ").append(nameOf(items[i]));
    return list;
}

//! The item called `name`, or a UsageError that lists the choices. `kind` is a word such as "preset".
template <typename Item>
const Item& choose(const std::vector<Item>& items, std::string_view name, const char* kind)
{
    for (const Item& item : items)
        if (name == nameOf(item))
            return item;
    throw UsageError(std::string("unknown ") + kind + " " + quote(std::string(name)) + "; use " +
                     listNames(items));
}

} // namespace app

#endif
