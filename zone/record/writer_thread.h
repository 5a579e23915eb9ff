// Keeps the recorder's threads out of the way of the program that it records.
#pragma once

#include <functional>
#include <thread>

namespace uzone::internal::trace {

// The thread takes none of the program's signals, and is neither pinned nor real-time as its
// creator may be. Throws std::system_error.
std::thread start_recorder_thread(const char* name, std::function<void()> work);

// Whether the program's own threads have all ended, as they can if main calls pthread_exit. For
// the writer, while its file is open.
bool have_program_threads_ended();

}  // namespace uzone::internal::trace
