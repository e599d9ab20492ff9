// Memory limit probe for the CPU: reads and writes a case's bytes on all threads. Its time is a
// lower bound for CPU variants.
#include <algorithm>
#include <cstdint>
#include <numeric>

void solve(const std::uint64_t* input, std::uint64_t* output, long read_bytes, long written_bytes,
           long /*flops*/) {
  constexpr long kWordsPerChunk = 256;
  const long read_words = (read_bytes + 7) / 8;
  const long written_words = (written_bytes + 7) / 8;
  const long chunk_count = std::max(read_words, written_words) / kWordsPerChunk + 1;
  const long reads_per_chunk = (read_words + chunk_count - 1) / chunk_count;
  const long writes_per_chunk = (written_words + chunk_count - 1) / chunk_count;
  std::uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum) if (chunk_count > 32)
  for (long chunk = 0; chunk < chunk_count; ++chunk) {
    const auto get_chunk_range = [chunk](auto* data, long chunk_size, long word_count) {
      return std::pair(data + std::min(chunk * chunk_size, word_count),
                       data + std::min((chunk + 1) * chunk_size, word_count));
    };
    const auto [first_read, last_read] = get_chunk_range(input, reads_per_chunk, read_words);
    const auto [first_written, last_written] =
        get_chunk_range(output, writes_per_chunk, written_words);
    sum = std::accumulate(first_read, last_read, sum);
    std::fill(first_written, last_written, sum);
  }
  output[0] = sum;
}
