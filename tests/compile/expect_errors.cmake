# Usage: cmake -DCOMPILER=... -DINCLUDE=DIR -DSOURCE=FILE -P expect_errors.cmake
# One run of the compiler serves all the misuses in SOURCE.
execute_process(
    COMMAND ${COMPILER} -std=c++2b -fsyntax-only -Werror=unused-result -DMISUSE -I${INCLUDE}
        ${OPTIONS} ${SOURCE}
    RESULT_VARIABLE status ERROR_VARIABLE output)
if(status EQUAL 0)
    message(FATAL_ERROR "${SOURCE} compiles")
endif()

# Diagnostics only: the source lines that the compiler quotes prove nothing.
string(REGEX MATCHALL ": error: [^\n]*" errors "${output}")
file(STRINGS ${SOURCE} expectations REGEX "^ *// error: ")
if(NOT expectations)
    message(FATAL_ERROR "${SOURCE} expects no errors")
endif()
foreach(expectation IN LISTS expectations)
    string(REGEX REPLACE "^ *// error: " "" text "${expectation}")
    string(FIND "${errors}" "${text}" position)
    if(position EQUAL -1)
        message(FATAL_ERROR "no error says \"${text}\":\n${output}")
    endif()
endforeach()
