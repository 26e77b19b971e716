#pragma once

namespace guide_page {

struct job {};

extern job request;
extern job last;
extern std::vector<std::string> paths;
extern gort::chan<job> jobs;
extern gort::chan<job> results;
extern std::vector<gort::recv_chan<job>> feeds;

void handle(job);
void parse();
int count_words();
void compress(const std::string&);
void work_on(const job&);

} // namespace guide_page
