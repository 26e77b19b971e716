# The target gort-header-check compiles each public header alone, to catch a missing include.
file(GLOB_RECURSE public_headers CONFIGURE_DEPENDS
    RELATIVE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include/*.hpp)

add_library(gort-header-check OBJECT EXCLUDE_FROM_ALL)
foreach(component IN LISTS GORT_COMPONENTS)
    set(root ${PROJECT_SOURCE_DIR}/ext/${component}/include)
    file(GLOB_RECURSE own_headers CONFIGURE_DEPENDS RELATIVE ${root} ${root}/*.hpp)
    list(APPEND public_headers ${own_headers})
    target_link_libraries(gort-header-check PRIVATE gort::${component})
endforeach()
target_link_libraries(gort-header-check PRIVATE gort::gort Boost::headers)
set_target_properties(gort-header-check PROPERTIES UNITY_BUILD OFF)
foreach(header IN LISTS public_headers)
    set(source ${PROJECT_BINARY_DIR}/header_check/${header}.cpp)
    file(CONFIGURE OUTPUT ${source} CONTENT "#include <${header}>\n")
    target_sources(gort-header-check PRIVATE ${source})
endforeach()
