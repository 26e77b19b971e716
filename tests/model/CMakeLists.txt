find_path(GORT_RELACY_INCLUDE_DIR relacy/relacy.hpp REQUIRED)

foreach(model IN ITEMS biased_lock idle_set run_queue tenure thief_gate)
    set(program gort-model-${model})
    add_executable(${program} ${model}.cpp)
    # This directory comes first, so that its base/atomics.hpp hides the real one.
    target_include_directories(${program} PRIVATE
        . ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
    target_include_directories(${program} SYSTEM PRIVATE ${GORT_RELACY_INCLUDE_DIR})
    target_compile_features(${program} PRIVATE cxx_std_23)
    # Relacy switches stacks with longjmp, which the fortified one refuses.
    target_compile_options(${program} PRIVATE -U_FORTIFY_SOURCE)
    # Its users write $ for "here".
    target_compile_options(${program} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-dollar-in-identifier-extension>)
    gort_compile_quickly(${program})

    add_test(NAME model/${model} COMMAND ${program})
    set_tests_properties(model/${model} PROPERTIES TIMEOUT 120)
endforeach()
