// Finds the smallest sequence of calls that defeats the round-up search, by trying them all.
#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include "sim/commands/study/aligned_heap/aligned_heap.h"

namespace zonesim::aligned_heap {
namespace {

using Kind = Call::Kind;

uint32_t bytes_of(const Call& call) {
  if (call.kind == Kind::free) return 0;
  return call.kind == Kind::vector ? kVectorBytes : call.argument;
}

uint64_t bytes_of(std::span<const Call> calls) {
  uint64_t bytes = 0;
  for (const Call& call : calls) bytes += bytes_of(call);
  return bytes;
}

bool defeats(std::span<const Call> calls, size_t rounds) {
  return 2 * rejections(heap::Search::round_up, calls, rounds).back() >= rounds &&
         std::ranges::max(rejections(heap::Search::padded, calls, rounds)) == 0;
}

std::vector<Call> calls_after(std::span<const Call> calls) {
  std::vector<Call> next = {{Kind::vector}};
  for (uint32_t size = heap::kLeastSize; size <= kLargestPlain; size += heap::kWord)
    next.push_back({Kind::plain, size});
  for (uint32_t i = 0; i < calls.size(); ++i) {
    const Call undo = {Kind::free, i};
    if (calls[i].kind != Kind::free && std::ranges::count(calls, undo) == 0) next.push_back(undo);
  }
  return next;
}

void extend(std::vector<Call>& calls, size_t length, size_t rounds, std::vector<Call>& best) {
  if (!best.empty() && bytes_of(calls) >= bytes_of(best)) return;
  if (calls.size() == length) {
    if (defeats(calls, rounds)) best = calls;
    return;
  }
  for (const Call& call : calls_after(calls)) {
    calls.push_back(call);
    extend(calls, length, rounds, best);
    calls.pop_back();
  }
}

}  // namespace

std::vector<uint64_t> rejections(heap::Search search, std::span<const Call> calls, size_t rounds) {
  struct alignas(kVectorAlign) Line {
    std::byte bytes[kVectorAlign];
  };
  // Three cache lines for each call are more than enough for its tag, rounding and alignment gap.
  const size_t lines = 1 + rounds * (bytes_of(calls) / sizeof(Line) + 3 * calls.size());
  const auto memory = std::make_unique_for_overwrite<Line[]>(lines);
  heap::Heap heap(std::as_writable_bytes(std::span(memory.get(), lines)), search);

  std::vector<uint64_t> rejected(rounds);
  std::vector<void*> objects(calls.size());
  for (uint64_t& count : rejected) {
    for (size_t i = 0; i < calls.size(); ++i) {
      if (calls[i].kind == Kind::free) {
        heap.free(objects[calls[i].argument]);
      } else if (calls[i].kind == Kind::plain) {
        objects[i] = heap.alloc(calls[i].argument);
      } else {
        const uint64_t before = heap.stats().rejected();
        objects[i] = alloc_vector(heap);
        count += heap.stats().rejected() - before;
      }
    }
  }
  return rejected;
}

std::vector<Call> smallest_defeat(size_t rounds) {
  std::vector<Call> calls;
  std::vector<Call> best;
  for (size_t length = 1; length <= kMostCalls && best.empty(); ++length)
    extend(calls, length, rounds, best);
  return best;
}

std::string describe(std::span<const Call> calls) {
  std::string text;
  for (const Call& call : calls) {
    if (!text.empty()) text += "; ";
    if (call.kind == Kind::free) {
      text += fmt::format("free(call {})", call.argument + 1);
    } else if (call.kind == Kind::plain) {
      text += fmt::format("alloc({})", call.argument);
    } else {
      text +=
          fmt::format("alloc({}, align {}, offset {})", kVectorBytes, kVectorAlign, kVectorOffset);
    }
  }
  return text;
}

}  // namespace zonesim::aligned_heap
