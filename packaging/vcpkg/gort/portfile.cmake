# An overlay port, which builds the checkout that holds it.
get_filename_component(SOURCE_PATH "${CURRENT_PORT_DIR}/../../.." ABSOLUTE)

set(components ${FEATURES})
list(REMOVE_ITEM components core)
list(TRANSFORM components REPLACE "-" "_")
string(COMPARE EQUAL "${VCPKG_LIBRARY_LINKAGE}" static static_boost)

vcpkg_cmake_configure(
    SOURCE_PATH "${SOURCE_PATH}"
    OPTIONS
        "-DGORT_COMPONENTS=${components}"
        -DGORT_BUILD_TESTS=OFF
        -DGORT_BUILD_EXAMPLES=OFF
        -DGORT_BUILD_BENCH=OFF
        -DGORT_BUILD_TOOLS=OFF
        -DBoost_USE_STATIC_LIBS=${static_boost})
vcpkg_cmake_install()
vcpkg_cmake_config_fixup(CONFIG_PATH lib/cmake/gort)
vcpkg_fixup_pkgconfig()

file(REMOVE_RECURSE
    "${CURRENT_PACKAGES_DIR}/debug/include"
    "${CURRENT_PACKAGES_DIR}/debug/share"
    "${CURRENT_PACKAGES_DIR}/share/doc")
vcpkg_install_copyright(FILE_LIST "${SOURCE_PATH}/LICENSE")
