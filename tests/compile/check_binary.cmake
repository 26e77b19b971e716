# Usage: cmake -DNM=... -DREADELF=... -DLIBRARY=FILE -DPROGRAM=FILE -P check_binary.cmake

# Whatever the library defines with C linkage could displace a function of libc or of the C++ ABI.
execute_process(COMMAND ${NM} --defined-only --extern-only --portability ${LIBRARY}
    OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
if(NOT symbols MATCHES "\n_ZN4gort")
    message(FATAL_ERROR "${NM} cannot read ${LIBRARY}")
endif()
string(REGEX MATCHALL "\n[A-Za-z0-9_]+ [A-Z]" foreign "${symbols}")
list(FILTER foreign EXCLUDE REGEX "^\n(_Z[A-Z]|_Zs|gort_|__clang_call_terminate)")
list(FILTER foreign EXCLUDE REGEX "^\n_Z(nw|na|dl|da)[A-Za-z]*Pv[A-Z_]* W") # placement forms
if(foreign)
    message(FATAL_ERROR "the library defines symbols that are not its own: ${foreign}")
endif()

# The switch does not keep a shadow stack, so a program that claimed one would crash where it is on.
execute_process(COMMAND ${READELF} --notes ${PROGRAM}
    OUTPUT_VARIABLE notes COMMAND_ERROR_IS_FATAL ANY)
if(notes MATCHES "SHSTK")
    message(FATAL_ERROR "${PROGRAM} claims to support shadow stacks:\n${notes}")
endif()
