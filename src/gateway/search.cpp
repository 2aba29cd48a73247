#include "gateway/search.hpp"

#include <algorithm>
#include <cmath>
#include <string>

namespace mcpkeep::gateway {
namespace {

constexpr std::size_t most_terms = 32;
constexpr int deepest_schema = 4;
// BM25's usual constants: how soon repeats stop counting, and how much length is held against a
// text.
constexpr double saturation = 1.2;
constexpr double length_penalty = 0.5;
// A word in a name says most about a tool.
constexpr double name_weight = 3;
constexpr double server_weight = 1.5;
constexpr double parameter_weight = 0.5;

bool is_upper(char c) {
  return c >= 'A' && c <= 'Z';
}
bool is_lower(char c) {
  return c >= 'a' && c <= 'z';
}

// Enough English to make "files", "filed" and "filing" one word.
void stem(std::string& word) {
  const auto drop = [&](std::string_view ending) {
    const bool applies = word.ends_with(ending) && word.size() >= ending.size() + 3;
    if (applies) word.resize(word.size() - ending.size());
    return applies;
  };
  if (drop("ies")) word += 'y';
  if (!word.ends_with("ss")) drop("s");
  if (!drop("ing") && !drop("ed") && !drop("ion")) drop("e");
  if (word.size() > 3 && word.back() == word[word.size() - 2] && is_lower(word.back()))
    word.pop_back();
}

// Splits at punctuation and inside camelCase. Scripts that have no spaces give a word a character.
template <typename Take>
void for_each_word(std::string_view text, Take take) {
  std::string word;
  const auto end_word = [&] {
    if (word.empty()) return;
    stem(word);
    take(word);
    word.clear();
  };
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const auto byte = static_cast<unsigned char>(c);
    const bool is_ideograph = byte >= 0xE3 && byte <= 0xED;
    if (is_ideograph || (is_upper(c) && at > 0 && is_lower(text[at - 1]))) end_word();
    if (is_ideograph) {
      take(std::string(text.substr(at, 3)));
      at += 2;
    } else if (is_upper(c) || is_lower(c) || (c >= '0' && c <= '9') || byte >= 0x80) {
      word += is_upper(c) ? static_cast<char>(c + 'a' - 'A') : c;
    } else {
      end_word();
    }
  }
  end_word();
}

std::vector<std::string> terms_of(std::string_view query) {
  constexpr std::string_view fillers[] = {"a",  "an",   "and", "for", "from", "i",
                                          "in", "is",   "it",  "me",  "my",   "of",
                                          "on", "that", "the", "thi", "to",   "with"};
  std::vector<std::string> terms;
  for_each_word(query, [&](const std::string& word) {
    const bool is_new =
        std::ranges::count(terms, word) == 0 && std::ranges::count(fillers, word) == 0;
    if (is_new && terms.size() < most_terms) terms.push_back(word);
  });
  return terms;
}

// One tool's weighted length, and count of each term.
struct Tally {
  const std::vector<std::string>& terms;
  std::vector<double> counts = std::vector<double>(terms.size());
  double length = 0;

  void add(std::string_view text, double weight) {
    for_each_word(text, [&](const std::string& word) {
      length += weight;
      for (std::size_t i = 0; i < terms.size(); ++i) {
        // "dir" finds "directory", for less.
        const bool is_start = terms[i].size() >= 3 && word.starts_with(terms[i]);
        counts[i] += word == terms[i] ? weight : is_start ? weight / 3 : 0;
      }
    });
  }

  void add_parameters(json::View schema, int depth) {
    if (depth == deepest_schema) return;
    const auto [description, properties, items] =
        json::pick(schema, {"description", "properties", "items"}).values;
    add(description.string(), parameter_weight);
    for (const auto& [name, property] : properties.members()) {
      add(name.string(), parameter_weight);
      add_parameters(property, depth + 1);
    }
    if (items) add_parameters(items, depth + 1);
  }
};

}  // namespace

std::vector<Candidate> search(const std::vector<Candidate>& candidates, std::string_view query,
                              std::size_t most) {
  const std::vector<std::string> terms = terms_of(query);
  std::vector<Tally> tallies;
  tallies.reserve(candidates.size());
  std::vector<double> tools_with(terms.size());
  double total_length = 0;
  for (const auto& [server, tool] : candidates) {
    const auto [title, description, schema] =
        json::pick(tool->definition.view(), {"title", "description", "inputSchema"}).values;
    Tally& tally = tallies.emplace_back(Tally{terms});
    tally.add(tool->name, name_weight);
    tally.add(server, server_weight);
    tally.add(title.string(), 1);
    tally.add(description.string(), 1);
    tally.add_parameters(schema, 0);
    total_length += tally.length;
    for (std::size_t i = 0; i < terms.size(); ++i) tools_with[i] += tally.counts[i] > 0 ? 1 : 0;
  }

  const auto count = static_cast<double>(candidates.size());
  std::vector<std::pair<double, std::size_t>>
      ranked;  // minus the score, so that ties keep their order
  for (std::size_t at = 0; at < tallies.size() && total_length > 0; ++at) {
    const Tally& tally = tallies[at];
    const double damping =
        saturation * (1 - length_penalty + length_penalty * tally.length * count / total_length);
    double score = 0;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const double rarity = std::log(1 + (count - tools_with[i] + 0.5) / (tools_with[i] + 0.5));
      score += rarity * tally.counts[i] / (tally.counts[i] + damping);
    }
    if (score > 0) ranked.emplace_back(-score, at);
  }
  const auto kept = ranked.begin() + static_cast<std::ptrdiff_t>(std::min(most, ranked.size()));
  std::ranges::partial_sort(ranked, kept);
  std::vector<Candidate> best;
  for (auto hit = ranked.begin(); hit != kept; ++hit) best.push_back(candidates[hit->second]);
  return best;
}

}  // namespace mcpkeep::gateway
