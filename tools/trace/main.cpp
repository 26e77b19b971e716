#include "command.hpp"

#include <iostream>

#include <unistd.h>

// The viewer, if it was built.
asm(".pushsection .rodata\n"
    ".globl gort_page_template\n"
    ".hidden gort_page_template\n"
    "gort_page_template:\n"
#ifdef GORT_VIEWER_TEMPLATE
    ".incbin \"" GORT_VIEWER_TEMPLATE "\"\n"
#endif
    ".globl gort_page_template_end\n"
    ".hidden gort_page_template_end\n"
    "gort_page_template_end:\n"
    ".popsection");
extern "C" const char gort_page_template[], gort_page_template_end[];

int main(int argc, char** argv) {
    std::ios::sync_with_stdio(false);
    return gort::trace_tool::run_command(
        {argv + 1, argv + argc}, {.out = std::cout,
                                  .errors = std::cerr,
                                  .out_goes_to_terminal = isatty(STDOUT_FILENO) == 1,
                                  .errors_go_to_terminal = isatty(STDERR_FILENO) == 1,
                                  .page_template = {gort_page_template, gort_page_template_end}});
}
