# Optional targets. Each uses gort's public API only, and is built if GORT_COMPONENTS names it or
# another that links it. Its packaging follows from what its directory says with these commands.
# The headers in this directory are private, and hold what several of them need.

# gort_add_component(NAME source...)
# Makes gort::NAME, in the directory NAME, which holds its public headers under include/.
function(gort_add_component name)
    add_library(gort-${name} ${ARGN})
    add_library(gort::${name} ALIAS gort-${name})
    target_include_directories(gort-${name} PUBLIC
        $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_include_directories(gort-${name} PRIVATE ${PROJECT_SOURCE_DIR}/ext)
    target_link_libraries(gort-${name} PUBLIC gort::gort)
    set_target_properties(gort-${name} PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_NAME ${name})
endfunction()

# gort_link_library(NAME PUBLIC|PRIVATE target...
#                   [PACKAGE find_package-argument...] PKG_CONFIG module... DEBIAN package...)
# Finds a library, links gort::NAME with it, and records how users find it in turn. With no PACKAGE
# it comes from pkg-config, and its target is PkgConfig::MODULE. A library of headers alone that
# users never see needs no record: link it as $<BUILD_INTERFACE:target>.
function(gort_link_library name visibility)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "PACKAGE;PKG_CONFIG;DEBIAN")
    if(NOT arg_PKG_CONFIG OR NOT arg_DEBIAN)
        message(FATAL_ERROR "gort_link_library needs PKG_CONFIG and DEBIAN")
    endif()
    if(arg_PACKAGE)
        find_package(${arg_PACKAGE} REQUIRED)
        list(JOIN arg_PACKAGE " " lookup)
    else()
        find_package(PkgConfig REQUIRED)
        foreach(module IN LISTS arg_PKG_CONFIG)
            pkg_check_modules(${module} REQUIRED IMPORTED_TARGET ${module})
        endforeach()
        list(TRANSFORM arg_PKG_CONFIG PREPEND "pkg-config " OUTPUT_VARIABLE lookup)
    endif()
    target_link_libraries(gort-${name} ${visibility} ${arg_UNPARSED_ARGUMENTS})

    # A static library leaves its private dependencies for the user's link.
    get_target_property(type gort-${name} TYPE)
    if(visibility STREQUAL "PUBLIC" OR type STREQUAL "STATIC_LIBRARY")
        set_property(TARGET gort-${name} APPEND PROPERTY GORT_LOOKUPS ${lookup})
        set_property(TARGET gort-${name} APPEND PROPERTY GORT_PKG_CONFIG ${arg_PKG_CONFIG})
        set_property(TARGET gort-${name} APPEND PROPERTY GORT_DEBIAN ${arg_DEBIAN})
    endif()
endfunction()

file(GLOB known RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(TRANSFORM known REPLACE "/.*" "")

set(wanted ${GORT_COMPONENTS})
if("all" IN_LIST wanted)
    list(REMOVE_ITEM wanted all)
    list(APPEND wanted ${known})
endif()

set(built "")
while(NOT "${wanted}" STREQUAL "")
    list(POP_FRONT wanted component)
    if(NOT component IN_LIST known)
        list(JOIN known ", " choices)
        message(FATAL_ERROR "gort has no component \"${component}\". "
            "GORT_COMPONENTS is \"all\", or a list, separated by semicolons, of: ${choices}")
    elseif(NOT component IN_LIST built)
        add_subdirectory(${component})
        list(APPEND built ${component})
        get_target_property(needs gort-${component} LINK_LIBRARIES)
        list(FILTER needs INCLUDE REGEX "^gort::")
        list(TRANSFORM needs REPLACE "^gort::" "")
        list(REMOVE_ITEM needs gort)
        set_property(TARGET gort-${component} PROPERTY GORT_NEEDS ${needs})
        list(APPEND wanted ${needs})
    endif()
endwhile()

# From here on it names exactly what is built.
list(SORT built)
set(GORT_COMPONENTS "${built}" PARENT_SCOPE)
