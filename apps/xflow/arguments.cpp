// SPDX-License-Identifier: Apache-2.0
#include "arguments.hpp"

#include "messages.hpp"

#include <charconv>
#include <cmath>
#include <cstdlib>

namespace app {
namespace {

//! Without white space at its ends, or the byte order mark that `$(cat FILE)` may bring.
std::string trimmed(const std::string& text)
{
    constexpr const char* blanks = " \t\r\n";
    const size_t first = text.find_first_not_of(blanks, text.rfind("\xef\xbb\xbf", 0) == 0 ? 3 : 0);
    return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

const Option* findOption(const Options& options, const std::string& word)
{
    const std::string name = word.substr(0, word.find('='));
    for (const Option& option : options)
        if (name == option.name || (!name.empty() && name == option.alias))
            return &option;
    return nullptr;
}

} // namespace

Options operator+(Options first, const Options& second)
{
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

Arguments::Arguments(const std::vector<std::string>& words, const Options& options)
{
    for (auto word = words.begin(); word != words.end(); ++word)
    {
        if (*word == "--")
        {
            operands_.insert(operands_.end(), word + 1, words.end());
            break;
        }
        if (word->size() < 2 || word->front() != '-')
        {
            operands_.push_back(*word);
            continue;
        }

        const Option* option = findOption(options, *word);
        if (!option)
            throw UsageError("unknown option " + quote(*word) + "; --help lists the options");
        if (has(option->name) && !option->repeatable)
            throw UsageError(option->name + " is given twice");

        const bool takesValue = !option->value.empty();
        std::string value;
        if (const size_t equals = word->find('='); equals != std::string::npos)
        {
            if (!takesValue)
                throw UsageError(option->name + " takes no value");
            value = word->substr(equals + 1);
        }
        else if (takesValue && word + 1 != words.end() && !findOption(options, word[1]))
            value = *++word;
        if (takesValue && value.empty())
            throw UsageError(option->name + " needs a value: " + option->name + " " + option->value);
        values_[option->name].push_back(value);
    }
}

std::vector<std::string> Arguments::operands(const std::vector<std::string>& names, size_t optional) const
{
    if (operands_.size() > names.size())
        throw UsageError("unexpected argument " + quote(operands_[names.size()]) +
                         "; --help shows the usage");
    if (operands_.size() + optional < names.size())
        throw UsageError(names[operands_.size()] + " is missing; --help shows the usage");
    return operands_;
}

std::vector<std::string> Arguments::operandList(const std::string& name) const
{
    return operands_.empty() ? operands({name}) : operands_;
}

bool Arguments::has(const std::string& name) const
{
    return values_.count(name) != 0;
}

std::string Arguments::get(const std::string& name, const std::string& fallback) const
{
    return has(name) ? values_.at(name).front() : fallback;
}

std::string Arguments::require(const std::string& name) const
{
    if (!has(name))
        throw UsageError(name + " is required; --help shows the usage");
    return get(name);
}

std::vector<std::string> Arguments::all(const std::string& name) const
{
    return has(name) ? values_.at(name) : std::vector<std::string>();
}

int parseInteger(const std::string& name, const std::string& typed)
{
    const std::string text = trimmed(typed);
    int value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error == std::errc::result_out_of_range)
        throw UsageError(name + " is " + text + ", which is out of range");
    if (error != std::errc() || end != text.data() + text.size())
        throw UsageError(name + " is " + quote(text) + ", but must be a whole number");
    return value;
}

int parseInteger(const std::string& name, const std::string& text, int least, int most)
{
    const int value = parseInteger(name, text);
    if (value < least || value > most)
        throw UsageError(name + " is " + text + ", but must be from " + std::to_string(least) + " to " +
                         std::to_string(most));
    return value;
}

double parseReal(const std::string& name, const std::string& typed)
{
    const std::string text = trimmed(typed);
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    if (text.empty() || *end != '\0' || !std::isfinite(value))
        throw UsageError(name + " is " + quote(text) + ", but must be a finite number such as 2.5");
    return value;
}

} // namespace app
