gort_add_component(curl
    src/client.cpp
    src/driver.cpp
    src/easy_handle.cpp
    src/error.cpp
    src/exchange.cpp
    src/lookup_limiter.cpp
    src/pool.cpp
    src/transfer.cpp
    src/vetting.cpp)
gort_link_library(curl PUBLIC CURL::libcurl
    PACKAGE CURL 7.88 PKG_CONFIG libcurl
    DEBIAN "libcurl4-openssl-dev (>= 7.88) | libcurl4-gnutls-dev (>= 7.88)")
set_target_properties(gort-curl PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
