// Checks UTF-8 32 bytes at a time, by the lookup method of Keiser and Lemire. Nearly every fault
// shows in the first twelve bits of two neighbouring bytes. Three tables, one for each four of
// those bits, say which faults are possible, and a fault is real where all three agree.
#pragma once

#include "json/avx2_block.hpp"

namespace mcpkeep::json::avx2 {

// For each four bits, the set of their values that the fault needs.
struct Utf8Fault {
  std::uint16_t first_high;
  std::uint16_t first_low;
  std::uint16_t second_high;
};

consteval std::uint16_t span_of(int low, int high) {
  return static_cast<std::uint16_t>((2 << high) - (1 << low));
}

consteval Table utf8_table(std::uint16_t Utf8Fault::* part) {
  constexpr std::uint16_t any = span_of(0, 0xF);
  constexpr std::uint16_t continuation = span_of(8, 0xB);
  constexpr std::array<Utf8Fault, 8> faults{{
      {span_of(0xC, 0xF), any, any ^ continuation},               // a sequence is cut short
      {span_of(0, 7), any, continuation},                         // a continuation after ASCII
      {span_of(0xC, 0xC), span_of(0, 1), continuation},           // C0, C1: overlong
      {span_of(0xE, 0xE), span_of(0, 0), span_of(8, 9)},          // E0 80-9F: overlong
      {span_of(0xE, 0xE), span_of(0xD, 0xD), span_of(0xA, 0xB)},  // ED A0-BF: a surrogate
      {span_of(0xF, 0xF), span_of(4, 0xF), span_of(9, 0xB)},      // F4-FF 90-BF: too large
      {span_of(0xF, 0xF), any ^ span_of(1, 4), span_of(8, 8)},    // F0, F5-FF 80-8F: either
      {continuation, any, continuation},  // the top bit: right in a third or fourth byte alone
  }};
  Table table{};
  for (std::size_t value = 0; value < table.size(); ++value) {
    for (std::size_t bit = 0; bit < faults.size(); ++bit) {
      if ((faults[bit].*part >> value & 1) != 0)
        table[value] |= static_cast<std::uint8_t>(1 << bit);
    }
  }
  return table;
}

MCPKEEP_AVX2_INLINE __m256i high_nibbles(__m256i bytes) {
  return _mm256_and_si256(_mm256_srli_epi16(bytes, 4), each(0xF));
}

// Not zero at each byte that cannot follow those before it. A sequence that is cut short shows in
// the byte after it.
MCPKEEP_AVX2_INLINE __m256i utf8_faults(__m256i before, __m256i bytes) {
  static constexpr Table first_high = utf8_table(&Utf8Fault::first_high);
  static constexpr Table first_low = utf8_table(&Utf8Fault::first_low);
  static constexpr Table second_high = utf8_table(&Utf8Fault::second_high);
  const __m256i straddling = _mm256_permute2x128_si256(before, bytes, 0x21);
  const __m256i back_1 = _mm256_alignr_epi8(bytes, straddling, 15);
  const __m256i back_2 = _mm256_alignr_epi8(bytes, straddling, 14);
  const __m256i back_3 = _mm256_alignr_epi8(bytes, straddling, 13);
  const __m256i pairs = look_up(first_high, high_nibbles(back_1)) &
                        look_up(first_low, back_1 & each(0xF)) &
                        look_up(second_high, high_nibbles(bytes));
  const __m256i third_or_fourth =
      _mm256_subs_epu8(back_2, each(0xE0 - 0x80)) | _mm256_subs_epu8(back_3, each(0xF0 - 0x80));
  return pairs ^ (third_or_fourth & each(0x80));
}

MCPKEEP_AVX2_INLINE Bits utf8_faults(__m256i before, const Block& block) {
  const Block faults{utf8_faults(before, block.front), utf8_faults(block.front, block.back)};
  const __m256i either = faults.front | faults.back;
  return _mm256_testz_si256(either, either) != 0 ? 0 : ~equal(faults, 0);
}

// Whether the last byte is not ASCII, so that the next block may have to finish a sequence.
MCPKEEP_AVX2_INLINE bool may_continue(__m256i bytes) {
  return _mm256_movemask_epi8(bytes) < 0;
}

}  // namespace mcpkeep::json::avx2
