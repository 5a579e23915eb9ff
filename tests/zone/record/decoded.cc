#include "tests/zone/record/decoded.h"

#include <criterion/criterion.h>
#include <zlib.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string_view>

namespace uzone::test {
namespace {

uint64_t take_number(std::string_view& bytes) {
  for (uint64_t number = 0, shift = 0;; shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.at(0));
    bytes.remove_prefix(1);
    number |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return number;
  }
}

void read_note(uint8_t kind, std::string_view body, Decoded& trace) {
  if (kind == 0x80) {
    take_number(body);
    trace.zones.push_back(
        {take_number(body), take_number(body), take_number(body), take_number(body) != 0, {}});
    const uint64_t length = take_number(body);
    trace.zones.back().name = body.substr(0, length);
  } else if (kind == 0x81) {
    const uint64_t cause = take_number(body);
    trace.lost[cause] += take_number(body);
  } else {
    trace.has_end = kind == 0x82;
  }
}

void read_block(std::string_view records, Decoded::Call& last, Decoded& trace) {
  while (!records.empty()) {
    const auto kind = static_cast<uint8_t>(records[0]);
    records.remove_prefix(1);
    const uint64_t number = take_number(records);
    if (kind >= 0x80) {
      read_note(kind, records.substr(0, number), trace);
      records.remove_prefix(number);
      continue;
    }
    last.time_ns += number;
    if ((kind & 0x10) != 0) last.count = take_number(records);
    if ((kind & 0x20) != 0) last.cpu = take_number(records);
    if ((kind & 0x40) != 0) last.zone = take_number(records);
    Decoded::Call& call = trace.calls.emplace_back(last);
    if ((kind & 0x04) == 0) call.count = 1;
    call.op = "afx?"[kind & 3];
    call.is_uncached = (kind & 0x08) != 0;
  }
}

}  // namespace

Decoded decode(const std::string& file) {
  std::stringstream contents;
  contents << std::ifstream(file).rdbuf();
  std::string_view bytes = contents.view();
  cr_assert(bytes.starts_with(std::string_view("\x89UZT\r\n\x1a\n\1\0\0\0", 12)), "%s",
            file.c_str());
  bytes.remove_prefix(12);
  Decoded trace;
  Decoded::Call last = {};
  for (uint32_t header[2]; bytes.size() >= sizeof header;) {
    std::memcpy(header, bytes.data(), sizeof header);
    bytes.remove_prefix(sizeof header);
    if (bytes.size() < header[0]) break;
    cr_assert_eq(adler32(1, reinterpret_cast<const Bytef*>(bytes.data()), header[0]), header[1]);
    read_block(bytes.substr(0, header[0]), last, trace);
    bytes.remove_prefix(header[0]);
  }
  return trace;
}

std::string Decoded::words() const {
  std::string text;
  for (const Call& call : calls)
    text.append(text.empty() ? "" : " ").append(1, call.op).append(std::to_string(call.count));
  return text;
}

Scratch::Scratch() : folder_(std::filesystem::temp_directory_path() / "uzone-XXXXXX") {
  cr_assert_not_null(mkdtemp(folder_.data()));
}

Scratch::~Scratch() { std::filesystem::remove_all(folder_); }

}  // namespace uzone::test
