#pragma once

namespace locks_page {

extern gort::mutex lock;
extern gort::condition_variable changed;
extern std::vector<int> jobs;
extern std::vector<std::string> files;

std::string read_settings();
void use(const std::string&);
void upload(const std::string&);

} // namespace locks_page
