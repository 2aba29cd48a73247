// 64 bytes of text in two AVX2 registers, and questions about them that are answered with one bit
// for each byte, the first byte's lowest. Only for the AVX2 passes.
#pragma once

#include <immintrin.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

// The instructions are allowed function by function. A compiler flag would also reach the inline
// functions that this code shares with the rest of the program, which must run on any CPU.
#define MCPKEEP_AVX2 [[gnu::target("avx2,bmi,bmi2,popcnt,pclmul")]]
#define MCPKEEP_AVX2_INLINE MCPKEEP_AVX2 [[gnu::always_inline]] inline

namespace mcpkeep::json::avx2 {

using Bits = std::uint64_t;
using Table = std::array<std::uint8_t, 16>;

inline constexpr std::size_t block_bytes = 64;

struct Block {
  __m256i front;
  __m256i back;
};

MCPKEEP_AVX2_INLINE __m256i each(int byte) {
  return _mm256_set1_epi8(static_cast<char>(byte));
}

// The table's entry for each byte's low four bits, or 0 for a byte that is not ASCII.
MCPKEEP_AVX2_INLINE __m256i look_up(const Table& table, __m256i bytes) {
  const __m128i entries = _mm_loadu_si128(reinterpret_cast<const __m128i*>(table.data()));
  return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(entries), bytes);
}

MCPKEEP_AVX2_INLINE Block load(const char* bytes) {
  const auto* const halves = reinterpret_cast<const __m256i_u*>(bytes);
  return {_mm256_loadu_si256(halves), _mm256_loadu_si256(halves + 1)};
}

// Up to 16 bytes, and NUL after them. Two loads that overlap cover any length; a copy to a
// padded buffer would stall the load that follows it, and take most of a small message's time.
MCPKEEP_AVX2_INLINE __m128i load_short(const char* bytes, std::size_t size) {
  std::uint64_t low = 0;
  std::uint64_t high = 0;
  if (size >= 16) return _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes));
  if (size > 8) {
    std::memcpy(&low, bytes, 8);
    std::memcpy(&high, bytes + size - 8, 8);
    high >>= 8 * (16 - size);
  } else if (size >= 4) {
    std::memcpy(&low, bytes, 4);
    std::memcpy(&high, bytes + size - 4, 4);
    low |= high << 8 * (size - 4);
    high = 0;
  } else {
    for (std::size_t i = 0; i < size; ++i)
      low |= Bits{static_cast<std::uint8_t>(bytes[i])} << 8 * i;
  }
  return _mm_set_epi64x(static_cast<long long>(high), static_cast<long long>(low));
}

MCPKEEP_AVX2_INLINE __m256i load_half(const char* bytes, std::size_t size) {
  if (size >= 32) return _mm256_loadu_si256(reinterpret_cast<const __m256i_u*>(bytes));
  return _mm256_set_m128i(size > 16 ? load_short(bytes + 16, size - 16) : _mm_setzero_si128(),
                          load_short(bytes, size));
}

// Past the end of the text, the block holds NUL.
MCPKEEP_AVX2_INLINE Block load(std::string_view text, std::size_t at) {
  const char* const bytes = text.data() + at;
  const std::size_t size = text.size() - at;
  if (size >= block_bytes) [[likely]]
    return load(bytes);
  return {load_half(bytes, size),
          size > 32 ? load_half(bytes + 32, size - 32) : _mm256_setzero_si256()};
}

MCPKEEP_AVX2_INLINE void store(char* to, const Block& block) {
  auto* const halves = reinterpret_cast<__m256i_u*>(to);
  _mm256_storeu_si256(halves, block.front);
  _mm256_storeu_si256(halves + 1, block.back);
}

MCPKEEP_AVX2_INLINE Bits top_bits(__m256i front, __m256i back) {
  return static_cast<std::uint32_t>(_mm256_movemask_epi8(front)) |
         Bits{static_cast<std::uint32_t>(_mm256_movemask_epi8(back))} << 32;
}

MCPKEEP_AVX2_INLINE Bits equal(const Block& block, int byte) {
  return top_bits(_mm256_cmpeq_epi8(block.front, each(byte)),
                  _mm256_cmpeq_epi8(block.back, each(byte)));
}

// Both bounds count, and are ASCII.
MCPKEEP_AVX2_INLINE Bits between(const Block& block, int low, int high) {
  const __m256i shift = each(0x80 - low);
  const __m256i bound = each(0x81 + high - low);
  return top_bits(_mm256_cmpgt_epi8(bound, _mm256_add_epi8(block.front, shift)),
                  _mm256_cmpgt_epi8(bound, _mm256_add_epi8(block.back, shift)));
}

// A set of ASCII characters, no two of which have the same low four bits.
consteval Table set_of(std::string_view characters) {
  Table set{};
  set.fill(0xFF);
  for (const char c : characters) set[c & 0xF] = static_cast<std::uint8_t>(c);
  return set;
}

MCPKEEP_AVX2_INLINE Bits among(const Block& block, const Table& set) {
  return top_bits(_mm256_cmpeq_epi8(look_up(set, block.front), block.front),
                  _mm256_cmpeq_epi8(look_up(set, block.back), block.back));
}

// Sets the bit that tells small letters from capitals, and braces from brackets.
MCPKEEP_AVX2_INLINE Block folded(const Block& block) {
  return {_mm256_or_si256(block.front, each(0x20)), _mm256_or_si256(block.back, each(0x20))};
}

// The top bit marks each byte that is a control character, a quote, a backslash or not ASCII.
MCPKEEP_AVX2_INLINE __m256i not_plain(__m256i bytes) {
  static constexpr Table marks = set_of("\"\\");
  return _mm256_or_si256(_mm256_cmpgt_epi8(each(0x20), bytes),
                         _mm256_cmpeq_epi8(look_up(marks, bytes), bytes));
}

MCPKEEP_AVX2_INLINE bool has_top_bit(__m256i front, __m256i back) {
  return _mm256_movemask_epi8(_mm256_or_si256(front, back)) != 0;
}

MCPKEEP_AVX2_INLINE std::size_t first(Bits bits) {
  return _tzcnt_u64(bits);
}

// The bytes that lie `distance` after a marked one, in this block or the block before.
MCPKEEP_AVX2_INLINE Bits after(Bits marks, Bits marks_before, int distance) {
  return marks << distance | marks_before >> (64 - distance);
}

// Each bit becomes the parity of those up to it: from quotes, the bytes that are in a string.
MCPKEEP_AVX2_INLINE Bits running_parity(Bits bits) {
  const __m128i factor = _mm_cvtsi64_si128(static_cast<long long>(bits));
  return static_cast<Bits>(_mm_cvtsi128_si64(_mm_clmulepi64_si128(factor, _mm_set1_epi8(-1), 0)));
}

// Finds the bytes that a backslash escapes, block after block.
struct Backslashes {
  Bits carry = 0;  // 1 if the next block's first byte is escaped

  // In a run of backslashes the first, third and so on escape the next byte. Subtracting the run
  // from itself shifted, over a comb of odd bits, leaves the comb in phase with the run's start.
  MCPKEEP_AVX2_INLINE Bits escaped(Bits backslashes) {
    constexpr Bits odd = 0xAAAA'AAAA'AAAA'AAAA;
    const Bits runs = backslashes & ~carry;
    const Bits starts_and_ends = ((runs << 1 | odd) - runs) ^ odd;
    const Bits result = starts_and_ends ^ (backslashes | carry);
    carry = (starts_and_ends & backslashes) >> 63;
    return result;
  }
};

}  // namespace mcpkeep::json::avx2
