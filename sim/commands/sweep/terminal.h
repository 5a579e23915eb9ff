// A way to stop a long command and keep what it has finished.
#pragma once

namespace zonesim {

// From now on Ctrl-C and SIGTERM only interrupt the inputs, so that a second press cannot cut the
// results short while they are written.
void catch_interrupts();

}  // namespace zonesim
