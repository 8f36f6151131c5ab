#pragma once

#include <sys/types.h>

namespace bench::detail {

/// Kills a process and all its descendants. A process group would be simpler, but a worker in a
/// group of its own could not read the terminal, and Ctrl-Z would not stop it.
void kill_process_tree(pid_t root);

}  // namespace bench::detail
