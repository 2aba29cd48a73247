// The results of `check` as text, JSON and JUnit XML.
#pragma once

#include <string>
#include <vector>

#include "cli/console.hpp"
#include "commands/check/result.hpp"

namespace mcpkeep::app {

// The exit code of the first check that failed.
Code code_of(const std::vector<CheckResult>& results);

// `OK: …` or `FAIL: …`, with its line feed. A row of several also has the server's costs.
std::string text_of(const CheckResult& result, bool is_row, const Style& style);

// `warnings` are the config's.
std::string json_report(const std::vector<CheckResult>& results,
                        const std::vector<std::string>& warnings);
std::string junit_report(const std::vector<CheckResult>& results,
                         const std::vector<std::string>& warnings);

}  // namespace mcpkeep::app
