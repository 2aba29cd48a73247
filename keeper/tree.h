// Signalling every process below the keeper. As the keeper is a subreaper, none can leave.
#pragma once

#include <sys/types.h>

// Each process gets the signal once: with `group`, the server's, or else by itself.
void tree_signal(pid_t group, int signal);
