# `make soak` runs these for long. The sanitized ones are built only for that.
function(gort_add_soak program)
    add_executable(${program} ${ARGN} episodes.cpp main.cpp)
    target_link_libraries(${program} PRIVATE gort::gort)
    target_compile_options(${program} PRIVATE -O1 -g1)
    set_target_properties(${program} PROPERTIES UNITY_BUILD ON)
endfunction()

gort_add_soak(gort-soak)
gort_add_run(soak COMMAND gort-soak 1 PROCS 2)

foreach(sanitizer IN ITEMS thread address)
    gort_add_soak(gort-soak-${sanitizer} EXCLUDE_FROM_ALL)
    target_compile_options(gort-soak-${sanitizer} PRIVATE -fsanitize=${sanitizer})
    target_link_options(gort-soak-${sanitizer} PRIVATE -fsanitize=${sanitizer})
endforeach()
target_compile_options(gort-soak-address PRIVATE -fsanitize=undefined -fno-sanitize-recover=all)
target_link_options(gort-soak-address PRIVATE -fsanitize=undefined)
