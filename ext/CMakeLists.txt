# Optional targets. Each uses gort's public API only, and is built if GORT_COMPONENTS names it.

# gort_add_component(NAME source...)
# Makes gort::NAME, in a directory that holds its public headers under include/.
function(gort_add_component name)
    add_library(gort-${name} ${ARGN})
    add_library(gort::${name} ALIAS gort-${name})
    target_include_directories(gort-${name}
        PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
    target_link_libraries(gort-${name} PUBLIC gort::gort)
    set_target_properties(gort-${name} PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_NAME ${name})
endfunction()

foreach(component IN LISTS GORT_COMPONENTS)
    add_subdirectory(${component})
endforeach()
