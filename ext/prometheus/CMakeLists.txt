gort_add_component(prometheus exposition.cpp registry.cpp runtime.cpp series.cpp tally.cpp)
set_target_properties(gort-prometheus PROPERTIES UNITY_BUILD ON)
