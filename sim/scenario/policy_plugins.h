// The simulator's side of --plugin. Only the command line loads one, never a stored scenario.
#pragma once

#include <string>

namespace zonesim {

// Makes its policy known by name. Throws InputError.
void load_policy_plugin(const std::string& file);

// Throws InputError if a plug-in has broken a rule in any run so far.
void require_sound_plugins();

}  // namespace zonesim
