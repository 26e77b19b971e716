file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(gort ${sources})
add_library(gort::gort ALIAS gort)

target_include_directories(gort
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(gort PUBLIC cxx_std_23)
target_link_libraries(gort PRIVATE Boost::context Threads::Threads)

# A frame larger than a stack's guard would otherwise step over it.
target_compile_options(gort PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-fstack-clash-protection>)

# The switch keeps no shadow stack, so the library must not claim to support one.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(gort PRIVATE -fcf-protection=none)
endif()

target_compile_options(gort PRIVATE -fno-semantic-interposition)
set_target_properties(gort PROPERTIES POSITION_INDEPENDENT_CODE ON)

# One such symbol would keep dlclose from unloading whatever holds the library.
target_compile_options(gort PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
