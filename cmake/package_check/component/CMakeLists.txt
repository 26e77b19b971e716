find_package(gort 0.1 REQUIRED COMPONENTS ${component})

# With all of the library in the program, a dependency that was not declared fails the link.
add_executable(run-${component} $<TARGET_OBJECTS:program>)
target_link_libraries(run-${component} PRIVATE gort::${component})
target_link_options(run-${component} PRIVATE
    LINKER:--no-as-needed,--whole-archive,$<TARGET_FILE:gort::${component}>,--no-whole-archive)
set_target_properties(run-${component} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
