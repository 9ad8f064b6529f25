// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_ARGUMENTS_HPP
#define XFLOW_APP_ARGUMENTS_HPP

#include <map>
#include <string>
#include <vector>

// cv::CommandLineParser ignores unknown flags, and takes neither `-o FILE` nor a repeated option.

namespace app {

struct Option
{
    std::string name;  //!< With its dashes.
    std::string value; //!< What the help calls the value; empty for a switch.
    std::string help;
    std::string alias{};
    bool repeatable = false;
};

using Options = std::vector<Option>;

Options operator+(Options first, const Options& second);

//! A command's words, sorted into options and operands. A wrong call throws UsageError.
class Arguments
{
public:
    //! Takes `--name value` and `--name=value`, in any order. Everything after `--` is an operand.
    Arguments(const std::vector<std::string>& words, const Options& options);

    //! The operands, one for each of `names`, of which the last `optional` may be left out.
    std::vector<std::string> operands(const std::vector<std::string>& names, size_t optional = 0) const;
    //! One or more operands of a kind.
    std::vector<std::string> operandList(const std::string& name) const;

    bool has(const std::string& name) const;
    std::string get(const std::string& name, const std::string& fallback = {}) const;
    std::string require(const std::string& name) const;
    std::vector<std::string> all(const std::string& name) const;

private:
    std::vector<std::string> operands_;
    std::map<std::string, std::vector<std::string>> values_;
};

// These take the whole text, but for white space round it, or throw UsageError. `name` says whose value it
// is.

int parseInteger(const std::string& name, const std::string& typed);
int parseInteger(const std::string& name, const std::string& text, int least, int most);
double parseReal(const std::string& name, const std::string& typed);

} // namespace app

#endif
