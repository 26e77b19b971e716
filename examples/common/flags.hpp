// Command-line flags as a table, from which come both getopt_long's options and --help.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace example {

struct flag {
    const char* name;
    const char* placeholder;
    const char* help;
    /// Holds the default, and gets the value.
    std::variant<std::string*, int*> value;
    /// The range of a number.
    int least = 0;
    int most = 1'000'000'000;
};

/// All of main(): reads the flags, and runs `body` as a goroutine. Returns the exit status, which
/// is 2 for bad usage and 1 if `body` throws.
int run_with_flags(int argc, char** argv, const std::string& usage, const std::vector<flag>& flags,
                   const std::function<int()>& body);

/// Throws std::invalid_argument, naming the flag, unless `text` is a number in the range.
int flag_number(const std::string& name, std::string_view text, int least, int most);

} // namespace example
