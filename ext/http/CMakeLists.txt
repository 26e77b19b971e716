gort_add_component(http
    src/exchange.cpp
    src/hosts.cpp
    src/openssl.cpp
    src/parser.cpp
    src/request_reader.cpp
    src/response_writer.cpp
    src/router.cpp
    src/server.cpp
    src/session.cpp
    src/target.cpp
    src/tls.cpp
    src/tls_identity.cpp
    src/wire.cpp)
gort_link_library(http PRIVATE OpenSSL::SSL OpenSSL::Crypto
    PACKAGE OpenSSL 3 PKG_CONFIG openssl DEBIAN libssl-dev)
target_link_libraries(gort-http PRIVATE $<BUILD_INTERFACE:Boost::headers>)
set_target_properties(gort-http PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
