find_package(OpenSSL 3 REQUIRED COMPONENTS SSL)
find_package(ZLIB REQUIRED)

gort_add_test_program(gort-curl-tests gort::curl OpenSSL::SSL ZLIB::ZLIB)
target_sources(gort-curl-tests PRIVATE site.cpp)
foreach(topic IN ITEMS requests streams waiting tls)
    target_sources(gort-curl-tests PRIVATE ${topic}.cpp)
    gort_add_run(curl/${topic} COMMAND gort-curl-tests curl/${topic}.cpp PROCS 2)
endforeach()
