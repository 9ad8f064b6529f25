// SPDX-License-Identifier: Apache-2.0
#include "report.hpp"

#include "test_precomp.hpp"

#include <array>

namespace opencv_test {
namespace {

struct Table
{
    std::vector<std::string> rows, columns;
    std::map<std::pair<std::string, std::string>, std::string> cells;
};

std::vector<std::string> titles;
std::map<std::string, Table> tables;
std::map<std::pair<std::string, std::string>, std::array<double, 2>> times;

void addOnce(std::vector<std::string>& names, const std::string& name)
{
    if (std::find(names.begin(), names.end(), name) == names.end())
        names.push_back(name);
}

} // namespace

std::string rounded(double value)
{
    return cv::format("%.*f",
                      value >= 100   ? 0
                      : value >= 10  ? 1
                      : value >= 1   ? 2
                      : value >= 0.1 ? 3
                                     : 4,
                      value);
}

void report(const std::string& table, const std::string& row, const std::string& column,
            const std::string& text)
{
    addOnce(titles, table);
    addOnce(tables[table].rows, row);
    addOnce(tables[table].columns, column);
    tables[table].cells[{row, column}] = text;
}

void reportTime(const std::string& table, const std::string& row, bool isPeer, double milliseconds)
{
    std::array<double, 2>& both = times[{table, row}];
    both[isPeer ? 1 : 0] = milliseconds;
    report(table, row, isPeer ? "peer, ms" : "xflow, ms", rounded(milliseconds));
    if (both[0] > 0 && both[1] > 0)
        report(table, row, "ratio", cv::format("%.1fx", both[1] / both[0]));
}

void printReport()
{
    for (const std::string& title : titles)
    {
        Table& table = tables[title];
        std::string head = "| |", rule = "|---|";
        for (const std::string& column : table.columns)
        {
            head += " " + column + " |";
            rule += "--:|";
        }
        std::cout << "\n### " << title << "\n\n" << head << "\n" << rule << "\n";
        for (const std::string& row : table.rows)
        {
            std::cout << "| " << row << " |";
            for (const std::string& column : table.columns)
                std::cout << " " << table.cells[{row, column}] << " |";
            std::cout << "\n";
        }
    }
    std::cout << std::flush;
}

} // namespace opencv_test
