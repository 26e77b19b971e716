include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/gort)
get_target_property(gort_library_type gort TYPE)

# Until 1.0, a minor release may break users.
set_target_properties(gort PROPERTIES
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
write_basic_package_version_file(gort-config-version.cmake COMPATIBILITY SameMinorVersion)
configure_file(cmake/gort-config.cmake.in gort-config.cmake @ONLY)

install(TARGETS gort EXPORT gort-targets)
install(DIRECTORY include/gort TYPE INCLUDE)
install(EXPORT gort-targets NAMESPACE gort:: DESTINATION ${package_dir})
install(FILES
    ${PROJECT_BINARY_DIR}/gort-config.cmake
    ${PROJECT_BINARY_DIR}/gort-config-version.cmake
    DESTINATION ${package_dir})
install(FILES tools/gdb/gort.py DESTINATION ${CMAKE_INSTALL_DATADIR}/gort/gdb)
install(FILES LICENSE TYPE DOC)

if(GORT_BUILD_TESTS AND NOT CMAKE_CROSSCOMPILING)
    add_test(NAME package.installed
        COMMAND ${PROJECT_SOURCE_DIR}/cmake/package_check/run ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR}
            -G ${CMAKE_GENERATOR}
            -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
            -DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS}
            -DCMAKE_EXE_LINKER_FLAGS=${CMAKE_EXE_LINKER_FLAGS}
            -DBoost_DIR=${Boost_DIR})
    set_tests_properties(package.installed PROPERTIES TIMEOUT 120)
endif()
