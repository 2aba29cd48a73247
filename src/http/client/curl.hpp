// libcurl, loaded on first use. Linking it would cost every start of mcpkeep, with or without a
// remote server, the relocations of some thirty libraries.
#pragma once

#include <curl/curl.h>

#include "base/result.hpp"

namespace mcpkeep::http {

struct Curl {
  unsigned version;  // as LIBCURL_VERSION_NUM
  decltype(&::curl_easy_init) easy_init;
  decltype(&::curl_easy_cleanup) easy_cleanup;
  decltype(&::curl_easy_setopt) easy_setopt;
  decltype(&::curl_easy_getinfo) easy_getinfo;
  decltype(&::curl_easy_strerror) easy_strerror;
  decltype(&::curl_getdate) getdate;
  decltype(&::curl_multi_init) multi_init;
  decltype(&::curl_multi_cleanup) multi_cleanup;
  decltype(&::curl_multi_setopt) multi_setopt;
  decltype(&::curl_multi_add_handle) multi_add_handle;
  decltype(&::curl_multi_remove_handle) multi_remove_handle;
  decltype(&::curl_multi_socket_action) multi_socket_action;
  decltype(&::curl_multi_info_read) multi_info_read;
};

// Any thread may call it. The library is never unloaded, as the program may be using it too.
Result<const Curl*> load_curl();

}  // namespace mcpkeep::http
