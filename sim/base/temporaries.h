// The files that must be removed if the program dies before it has finished them.
#pragma once

namespace zonesim {

// From now on a fatal signal removes the file. The text must last until it is forgotten.
void remember_temporary(const char* path);
void forget_temporary(const char* path);

// For a signal handler that ends the program in another way.
void remove_temporaries();

}  // namespace zonesim
