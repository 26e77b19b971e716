find_package(OpenSSL 3 REQUIRED)

gort_add_test_program(gort-http-tests gort::http OpenSSL::SSL)
set_target_properties(gort-http-tests PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_sources(gort-http-tests PRIVATE client.cpp fuzz_target.cpp)
foreach(name IN ITEMS fuzz patience requests responses routes serving tls)
    target_sources(gort-http-tests PRIVATE ${name}.cpp)
    gort_add_run(http/${name} COMMAND gort-http-tests http/${name}.cpp PROCS 2)
endforeach()

# The same target under libFuzzer, for long runs; see docs/http.md.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    get_target_property(sources gort-http SOURCES)
    list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/ext/http/)
    add_executable(gort-http-fuzzer EXCLUDE_FROM_ALL client.cpp fuzz_target.cpp ${sources})
    target_include_directories(gort-http-fuzzer PRIVATE
        ${PROJECT_SOURCE_DIR}/ext ${PROJECT_SOURCE_DIR}/ext/http/include)
    target_link_libraries(gort-http-fuzzer PRIVATE gort::gort Boost::headers OpenSSL::SSL)
    target_compile_options(gort-http-fuzzer PRIVATE -O1 -g1 -UNDEBUG -D_GLIBCXX_ASSERTIONS
        -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
    target_link_options(gort-http-fuzzer PRIVATE -fsanitize=fuzzer,address,undefined)
    set_target_properties(gort-http-fuzzer PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
        INTERPROCEDURAL_OPTIMIZATION OFF EXPORT_COMPILE_COMMANDS OFF)
endif()
