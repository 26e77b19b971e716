# Directory options reach gort's own targets only, never a parent project or a user of gort::gort.
add_compile_options(
    -Wall -Wextra -Wpedantic
    -Wconversion -Wsign-conversion -Wshadow
    -Wformat=2 -Wimplicit-fallthrough -Wnon-virtual-dtor -Wold-style-cast -Woverloaded-virtual)
if(GORT_WARNINGS_AS_ERRORS)
    add_compile_options(-Werror)
endif()
