find_package(OpenSSL 3 REQUIRED COMPONENTS SSL)

gort_add_component(http
    src/exchange.cpp
    src/parser.cpp
    src/request_reader.cpp
    src/response_writer.cpp
    src/router.cpp
    src/server.cpp
    src/session.cpp
    src/target.cpp
    src/tls.cpp
    src/wire.cpp)
target_link_libraries(gort-http PRIVATE $<BUILD_INTERFACE:Boost::headers> OpenSSL::SSL)
set_target_properties(gort-http PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
