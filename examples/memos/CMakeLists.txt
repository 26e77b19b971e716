find_package(SQLite3 3.35 REQUIRED)
find_package(nlohmann_json 3 CONFIG REQUIRED)

add_executable(memos main.cpp store.cpp)
target_link_libraries(memos PRIVATE example-http SQLite::SQLite3 nlohmann_json::nlohmann_json)
set_target_properties(memos PROPERTIES UNITY_BUILD ON)
