#include "common/flags.hpp"

#include <gort/run.hpp>

#include <getopt.h>

#include <charconv>
#include <iomanip>
#include <iostream>

namespace example {
namespace {

void print_help(const std::string& usage, const std::vector<flag>& flags) {
    std::cout << "usage: " << usage << "\n\n" << std::left;
    for (const flag& each : flags) {
        const auto* number = std::get_if<int*>(&each.value);
        const std::string preset =
            number != nullptr ? std::to_string(**number) : *std::get<std::string*>(each.value);
        std::cout << "  --" << std::setw(22) << std::string(each.name) + ' ' + each.placeholder
                  << each.help
                  << (preset.empty() ? "" : " (" + preset.substr(0, preset.find('\n')) + ')')
                  << '\n';
    }
}

void assign(const flag& target, const std::string& text) {
    if (const auto* words = std::get_if<std::string*>(&target.value)) {
        **words = text;
    } else {
        *std::get<int*>(target.value) = flag_number(target.name, text, target.least, target.most);
    }
}

} // namespace

int flag_number(const std::string& name, std::string_view text, int least, int most) {
    int number = 0;
    const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
    if (failure == std::errc() && end == text.end() && number >= least && number <= most) {
        return number;
    }
    throw std::invalid_argument("--" + name + " takes a number from " + std::to_string(least) +
                                " to " + std::to_string(most) + ", not '" + std::string(text) +
                                "'");
}

int run_with_flags(int argc, char** argv, const std::string& usage, const std::vector<flag>& flags,
                   const std::function<int()>& body) {
    const std::string program = usage.substr(0, usage.find(' '));
    std::vector<option> options;
    options.reserve(flags.size() + 2);
    for (const flag& each : flags) options.push_back({each.name, required_argument, nullptr, 0});
    options.push_back({"help", no_argument, nullptr, 'h'});
    options.emplace_back();

    int index = 0;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread yet
    for (int found = 0; (found = getopt_long(argc, argv, "h", options.data(), &index)) != -1;) {
        if (found == 'h') print_help(usage, flags);
        if (found != 0) return found == 'h' ? 0 : 2;
        try {
            assign(flags[static_cast<std::size_t>(index)], optarg);
        } catch (const std::invalid_argument& error) {
            std::cerr << program << ": " << error.what() << '\n';
            return 2;
        }
    }
    if (optind != argc) {
        std::cerr << program << ": unexpected argument '" << argv[optind] << "'; try --help\n";
        return 2;
    }
    try {
        return gort::run(body);
    } catch (const std::exception& error) {
        std::cerr << program << ": " << error.what() << '\n';
        return 1;
    }
}

} // namespace example
