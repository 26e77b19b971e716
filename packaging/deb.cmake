# `cpack` in the build directory makes one .deb, libgort-dev, of all that the build installs.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_CONTACT "the gort authors" CACHE STRING "The Maintainer field of the .deb")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
string(JOIN ", " contents "the core" ${GORT_COMPONENTS})
set(CPACK_PACKAGE_DESCRIPTION
    "Goroutines, channels, select, timers, contexts, locks and sockets for C++23.
Headers and libraries of: ${contents}.")
set(CPACK_VERBATIM_VARIABLES ON)

# Naming the component spares the install_manifest.txt of a real installation.
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} gort Unspecified /)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_PACKAGE_NAME libgort-dev)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ${BUILD_SHARED_LIBS})

# Either compiler brings GCC's libbacktrace.
set(depends "g++ (>= 4:12) | clang-19")
if(NOT BUILD_SHARED_LIBS)
    string(REGEX MATCH "^[0-9]+\\.[0-9]+" boost_release "${Boost_VERSION}")
    list(APPEND depends libboost-context${boost_release}-dev)
endif()
foreach(name IN LISTS GORT_COMPONENTS)
    get_property(packages TARGET gort-${name} PROPERTY GORT_DEBIAN)
    list(APPEND depends ${packages})
endforeach()
list(REMOVE_DUPLICATES depends)
list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)

include(CPack)
