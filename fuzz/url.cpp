// URLs, forms and no_proxy. Nothing here connects or looks up a name.
#include "base/url.hpp"

#include <algorithm>

#include "http/client/reach.hpp"
#include "require.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace mcpkeep;
  using fuzz::require;
  const std::string text(fuzz::text_of(data, size));
  std::string form;
  append_to_form(form, "a", text);
  require(form_value(form, "a") == text, "a form carries any text");
  require(percent_decoded(text).size() <= size, "decoding adds nothing");

  const Url base = *parse_url("https://10.0.0.1/a/b?c");
  const Route route{.https_proxy = "proxy", .no_proxy = text};
  require(http::proxy_for(route, base).empty() || http::proxy_for(route, base) == "proxy",
          "there is one proxy to choose");
  const auto url = resolve_url(base, text);
  if (!url) return 0;
  const std::string written = url->text();
  require(std::ranges::all_of(written, [](char c) { return c > ' ' && c <= '~' && c != '\\'; }),
          "a URL is written in plain characters");
  const auto again = parse_url(written);
  require(
      again && again->has_origin_of(*url) && again->text() == written && again->userinfo.empty(),
      "a URL survives being written out");
  if (http::vet_discovered(url, http::Zone::internet)) {
    require(url->is_secure && http::zone_of_host(url->host) <= http::Zone::internet,
            "a public server leads to public HTTPS alone");
  }
  return 0;
}
