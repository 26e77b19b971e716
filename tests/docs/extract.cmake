# Turns the C++ blocks of a Markdown page into sources. A block is one of:
#
#   a program       if it has `int main(`. It is compiled as it stands, and linked.
#   an excerpt      if it follows a line that only links to a program of examples/patterns. It must
#                   be a part of that file, which is built and run there.
#   declarations    if the line above it is <!-- declarations -->.
#   statements      otherwise. To return a value or to capture a variable, give their function in the
#                   line above: <!-- inside gort::result<void> example(gort::context ctx) -->.
#
# The last two see what context/PAGE.hpp declares in the namespace PAGE_page. Whatever is wrong with
# a page becomes an #error at its line, so that it fails the build of this directory alone.

# Sets `problem` unless `code` is a part of that pattern's file.
function(docs_check_excerpt pattern code)
    set(file ${PROJECT_SOURCE_DIR}/examples/patterns/${pattern}.cpp)
    if(NOT TARGET pattern-${pattern})
        set(problem "no target builds ${pattern}.cpp" PARENT_SCOPE)
        return()
    endif()
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} source)
    string(FIND "${source}" "${code}" position)
    if(position EQUAL -1)
        set(problem "this block differs from ${pattern}.cpp" PARENT_SCOPE)
    endif()
endfunction()

# Moves the next line of `rest` into `line`, and counts it in `number`. A page cannot be a list of
# lines, since semicolons and brackets mean something in those.
function(docs_take_line)
    string(FIND "${rest}" "\n" end)
    string(SUBSTRING "${rest}" 0 ${end} line)
    math(EXPR end "${end} + 1")
    string(SUBSTRING "${rest}" ${end} -1 rest)
    math(EXPR number "${number} + 1")
    return(PROPAGATE line rest number)
endfunction()

# Sets `fragments` to the source of the page's declarations, statements and errors, `programs` to
# the line at which each program begins, and `program_LINE` to its source.
function(docs_extract page)
    file(READ ${page} rest)
    string(APPEND rest "\n")
    set(number 0)
    set(fragments "")
    set(programs "")
    set(above "") # the last line outside a block that was not empty

    while(NOT rest STREQUAL "")
        docs_take_line()
        if(NOT line MATCHES "```|~~~")
            if(NOT line STREQUAL "")
                set(above "${line}")
            endif()
            continue()
        endif()

        set(fence "${line}")
        math(EXPR first "${number} + 1")
        set(origin "#line ${first} \"${page}\"\n")
        set(code "")
        set(line "")
        while(NOT rest STREQUAL "")
            docs_take_line()
            if(line MATCHES "```|~~~")
                break()
            endif()
            string(APPEND code "${line}\n")
        endwhile()

        set(problem "")
        if(NOT fence MATCHES "^```(cpp|cmake|json|sh|text|)$" OR NOT line STREQUAL "```")
            set(problem "fence a block at the margin, as cpp, cmake, json, sh, text or nothing")
        elseif(NOT fence STREQUAL "```cpp")
            if(NOT fence STREQUAL "```sh" AND code MATCHES "#include|;( *//[^\n]*)?\n")
                set(problem "this looks like C++, so mark it as cpp")
            endif()
        elseif(code MATCHES "(^|\n)int main\\(")
            list(APPEND programs ${first})
            set(program_${first} "${origin}${code}" PARENT_SCOPE)
        elseif(above MATCHES "^\\[[^]]+\\]\\([./]*examples/patterns/([a-z_]+)\\.cpp\\)$")
            docs_check_excerpt(${CMAKE_MATCH_1} "${code}")
        else()
            if(above MATCHES "^<!-- inside (.+) -->$")
                set(code "${CMAKE_MATCH_1} {\n${origin}${code}std::unreachable();\n}\n")
            elseif(above STREQUAL "<!-- declarations -->")
                set(code "${origin}${code}")
            else()
                set(code "void example() {\n${origin}${code}}\n")
            endif()
            string(APPEND fragments "${origin}namespace line_${first} {\n${code}}\n")
        endif()
        if(problem)
            string(APPEND fragments "${origin}#error \"${problem}\"\n")
        endif()
        set(above "")
    endwhile()
    return(PROPAGATE fragments programs)
endfunction()
