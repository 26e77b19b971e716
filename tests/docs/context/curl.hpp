#pragma once

#include <gort/curl.hpp>

namespace curl_page {

extern const gort::curl::client web;
extern std::string words;
extern std::string text;
extern std::string url;
extern std::fstream file;

} // namespace curl_page
