# Installs the core, the components and the tools. No installed file names the prefix.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/gort)
set(generated ${PROJECT_BINARY_DIR}/package)
file(RELATIVE_PATH libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH up_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" up_to_prefix ${up_to_prefix})

# Lets what is installed in `directory` find gort's shared libraries.
function(gort_set_install_rpath target directory)
    if(BUILD_SHARED_LIBS AND NOT DEFINED CMAKE_INSTALL_RPATH)
        file(RELATIVE_PATH way ${directory} ${CMAKE_INSTALL_FULL_LIBDIR})
        set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN/${way})
    endif()
endfunction()

# Installs gort::NAME, and adds what it needs to `descriptions`, for gort-config.cmake.
function(gort_install_library name target headers)
    cmake_parse_arguments(PARSE_ARGV 3 arg "" "DESCRIPTION" "NEEDS;LOOKUPS;REQUIRES;FLAGS;LIBRARIES")

    # Until 1.0, a minor release may break users.
    set_target_properties(${target} PROPERTIES
        VERSION ${PROJECT_VERSION}
        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
    install(TARGETS ${target} EXPORT ${name}-targets)
    install(EXPORT ${name}-targets NAMESPACE gort:: DESTINATION ${package_dir})
    install(DIRECTORY ${headers}/gort TYPE INCLUDE)

    set(description ${arg_DESCRIPTION})
    list(JOIN arg_REQUIRES ", " requires)
    list(JOIN arg_FLAGS " " flags)
    list(JOIN arg_LIBRARIES " " libraries)
    file(READ ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/gort.pc.in template)
    string(CONFIGURE "${template}" text @ONLY)
    file(GENERATE OUTPUT ${generated}/$<CONFIG>/${target}.pc CONTENT "${text}")
    install(FILES ${generated}/$<CONFIG>/${target}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

    string(APPEND descriptions
        "    set(${name}_needs \"${arg_NEEDS}\")\n"
        "    set(${name}_lookups \"${arg_LOOKUPS}\")\n")
    set(descriptions "${descriptions}" PARENT_SCOPE)
endfunction()

set(descriptions "")
set(core_dependencies "")
if(NOT BUILD_SHARED_LIBS)
    # Boost has no pkg-config file, and a package manager's Boost::context need not be one file.
    set(boost_flags -lboost_context)
    get_target_property(boost_type Boost::context TYPE)
    if(boost_type MATCHES "^(STATIC|SHARED|UNKNOWN)_LIBRARY$")
        set(boost_flags
            -L$<TARGET_LINKER_FILE_DIR:Boost::context> -l:$<TARGET_LINKER_FILE_NAME:Boost::context>)
    endif()
    set(core_dependencies
        LOOKUPS "Boost 1.81 CONFIG COMPONENTS context" Threads
        LIBRARIES ${boost_flags} -lbacktrace -l${CMAKE_DL_LIBS} -pthread)
endif()
gort_install_library(gort gort include DESCRIPTION ${PROJECT_DESCRIPTION}
    FLAGS -fstack-clash-protection ${core_dependencies})

foreach(name IN LISTS GORT_COMPONENTS)
    get_property(needs TARGET gort-${name} PROPERTY GORT_NEEDS)
    get_property(lookups TARGET gort-${name} PROPERTY GORT_LOOKUPS)
    get_property(modules TARGET gort-${name} PROPERTY GORT_PKG_CONFIG)
    list(TRANSFORM needs REPLACE ".+" "gort-\\0 = ${PROJECT_VERSION}" OUTPUT_VARIABLE siblings)
    gort_install_library(${name} gort-${name} ext/${name}/include
        DESCRIPTION "The ${name} component of gort" NEEDS gort ${needs} LOOKUPS ${lookups}
        REQUIRES ${siblings} "gort = ${PROJECT_VERSION}" ${modules})
    gort_set_install_rpath(gort-${name} ${CMAKE_INSTALL_FULL_LIBDIR})
endforeach()

string(JOIN ", " installed "the core" ${GORT_COMPONENTS})
configure_file(cmake/gort-config.cmake.in ${generated}/gort-config.cmake @ONLY)
write_basic_package_version_file(${generated}/gort-config-version.cmake
    COMPATIBILITY SameMinorVersion)
install(FILES ${generated}/gort-config.cmake ${generated}/gort-config-version.cmake
    DESTINATION ${package_dir})

if(TARGET gort-trace)
    gort_set_install_rpath(gort-trace ${CMAKE_INSTALL_FULL_BINDIR})
    install(TARGETS gort-trace)
endif()
install(FILES tools/gdb/gort.py DESTINATION ${CMAKE_INSTALL_DATADIR}/gort/gdb)
install(FILES LICENSE TYPE DOC)
