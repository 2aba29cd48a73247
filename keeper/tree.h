// Signalling every process below the keeper. As the keeper is a subreaper, none can leave.
#pragma once

#include <sys/types.h>

// Each process gets the signal once: through `group`, the server's process group, if it is in that,
// and otherwise directly.
void tree_signal(pid_t group, int signal);
