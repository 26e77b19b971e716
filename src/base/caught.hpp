#pragma once

#include <cxxabi.h>

#include <cstdlib>
#include <exception>
#include <memory>
#include <string>
#include <typeinfo>

namespace gort::detail {

/// Describes the exception that is being handled, for as long as it is. Works without memory too.
class caught_exception {
public:
    caught_exception() noexcept {
        try {
            throw;
        } catch (const std::exception& error) {
            message_ = error.what();
        } catch (const char* text) {
            message_ = text;
        } catch (const std::string& text) {
            message_ = text.c_str();
        } catch (...) { // NOLINT(bugprone-empty-catch): it has no message
        }
    }

    // Printed one after another.
    [[nodiscard]] const char* type() const noexcept { return name_ ? name_.get() : mangled_; }
    [[nodiscard]] const char* separator() const noexcept { return message_ != nullptr ? ": " : ""; }
    [[nodiscard]] const char* message() const noexcept {
        return message_ != nullptr ? message_ : "";
    }

private:
    const char* mangled_ = abi::__cxa_current_exception_type()->name();
    std::unique_ptr<char, decltype(&std::free)> name_{
        abi::__cxa_demangle(mangled_, nullptr, nullptr, nullptr), &std::free};
    const char* message_ = nullptr;
};

} // namespace gort::detail
