find_package(LibXml2 REQUIRED)

add_executable(crawler main.cpp crawl.cpp html.cpp report.cpp schedule.cpp url.cpp visit.cpp)
target_link_libraries(crawler PRIVATE gort::curl LibXml2::LibXml2)
set_target_properties(crawler PROPERTIES UNITY_BUILD ON)

if(GORT_BUILD_TESTS)
    add_test(NAME crawler COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check $<TARGET_FILE:crawler>)
    set_tests_properties(crawler PROPERTIES TIMEOUT 120)
endif()
