# The target gort-viewer builds the page that `gort-trace view` fills in. GORT_VIEWER_TEMPLATE names
# that file, and is empty if the viewer is not built.
option(GORT_BUILD_VIEWER "Build the trace viewer, which needs Node 18 or later and npm" OFF)
if(NOT GORT_BUILD_VIEWER)
    set(GORT_VIEWER_TEMPLATE "" CACHE INTERNAL "")
    return()
endif()

find_program(GORT_NODE node REQUIRED)
find_program(GORT_NPM npm REQUIRED)
set(GORT_VIEWER_TEMPLATE ${CMAKE_CURRENT_BINARY_DIR}/index.html CACHE INTERNAL "")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/* tests/*)
add_custom_command(
    OUTPUT ${GORT_VIEWER_TEMPLATE} browser-tests.cjs
    COMMAND ${PROJECT_SOURCE_DIR}/scripts/install-viewer-modules ${GORT_NPM}
    COMMAND ${GORT_NODE} ${CMAKE_CURRENT_SOURCE_DIR}/build.js ${CMAKE_CURRENT_BINARY_DIR}
    DEPENDS ${sources} build.js package-lock.json
    COMMENT "Bundling the trace viewer"
    VERBATIM)
add_custom_target(gort-viewer ALL DEPENDS ${GORT_VIEWER_TEMPLATE})

# The browser tests trace real programs, and make their pages with the real command.
if(GORT_BUILD_TESTS AND GORT_BUILD_TOOLS AND GORT_BUILD_EXAMPLES)
    add_executable(gort-viewer-subject tests/subject.cpp)
    target_link_libraries(gort-viewer-subject PRIVATE gort::gort)
    target_compile_options(gort-viewer-subject PRIVATE -O0 -g0) # for a quick compile
    set_target_properties(gort-viewer-subject PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)

    add_test(NAME viewer/browser
        COMMAND ${GORT_NODE} --enable-source-maps browser-tests.cjs
            $<TARGET_FILE:gort-trace> $<TARGET_FILE:gallery> $<TARGET_FILE:gort-viewer-subject>)
    set_tests_properties(viewer/browser PROPERTIES
        TIMEOUT 300 ENVIRONMENT NODE_PATH=${CMAKE_CURRENT_SOURCE_DIR}/node_modules)
endif()
