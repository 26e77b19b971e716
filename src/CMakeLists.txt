file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(gort ${sources})
add_library(gort::gort ALIAS gort)

# Each directory is one unit, so private names must differ within it. Users get the build that is
# tested and timed.
function(gort_group_by_directory)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH directory)
    cmake_path(GET directory FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
set_target_properties(gort PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
gort_group_by_directory(${sources})

target_include_directories(gort
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(gort PUBLIC cxx_std_23)
target_link_libraries(gort PRIVATE Boost::context Threads::Threads)

# libbacktrace comes with GCC. Clang's driver finds the library there too, but not its header.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libbacktrace.a
  OUTPUT_VARIABLE gcc_backtrace OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(REPLACE_FILENAME gcc_backtrace include OUTPUT_VARIABLE gcc_includes)
find_path(GORT_BACKTRACE_INCLUDE_DIR backtrace.h HINTS ${gcc_includes} REQUIRED)
set_source_files_properties(debug/symbols.cpp PROPERTIES
  COMPILE_OPTIONS -idirafter${GORT_BACKTRACE_INCLUDE_DIR})
target_link_libraries(gort PRIVATE backtrace ${CMAKE_DL_LIBS})

# A frame larger than a stack's guard would otherwise step over it.
target_compile_options(gort PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-fstack-clash-protection>)

# A project that builds everything with -fsanitize=thread must not instrument the library: the race
# detector would take the scheduler's own synchronisation for the program's, and miss races.
target_compile_options(gort PRIVATE -fno-sanitize=thread)

# The switch keeps no shadow stack, so the library must not claim to support one.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(gort PRIVATE -fcf-protection=none)
endif()

target_compile_options(gort PRIVATE -fno-semantic-interposition)
set_target_properties(gort PROPERTIES POSITION_INDEPENDENT_CODE ON)

# One such symbol would keep dlclose from unloading whatever holds the library.
target_compile_options(gort PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)

# A shared gort keeps its copies of Boost.Context and libbacktrace apart from the program's.
target_link_options(gort PRIVATE LINKER:--exclude-libs,ALL)
