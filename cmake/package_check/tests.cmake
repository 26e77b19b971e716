cmake_path(GET CMAKE_COMMAND PARENT_PATH cmake_directory)

function(gort_check_package way components)
    add_test(NAME package.${way}
        COMMAND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/run ${way} ${PROJECT_BINARY_DIR}
            -G ${CMAKE_GENERATOR} -DBoost_DIR=${Boost_DIR} ${ARGN})
    set_tests_properties(package.${way} PROPERTIES TIMEOUT 600
        ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${cmake_directory})
    set_property(TEST package.${way} PROPERTY ENVIRONMENT
        CXX=${CMAKE_CXX_COMPILER} "CXXFLAGS=${CMAKE_CXX_FLAGS}" "LDFLAGS=${CMAKE_EXE_LINKER_FLAGS}"
        VERSION=${PROJECT_VERSION} "COMPONENTS=${components}")
endfunction()

# Under link-time optimisation every link compiles the library again, so only the core is tried.
if(CMAKE_INTERPROCEDURAL_OPTIMIZATION)
    gort_check_package(built "")
    return()
endif()

list(JOIN GORT_COMPONENTS " " components)
if(BUILD_SHARED_LIBS OR CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    gort_check_package(built "${components}")
else()
    gort_check_package(built "${components}" -DFULLY_STATIC=ON)
endif()
gort_check_package(git "")
