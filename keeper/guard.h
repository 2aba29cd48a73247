// Watching the paths that a confinement covers. A cover is a mount on one file, so a file that is
// put in its place from outside, as an editor does on saving, has none.
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct guards {
  char** paths;
  size_t count;
  int* held;       // for each, what was there at the start, or -1 for nothing
  int events;      // readable when the paths should be checked again
  bool must_poll;  // the system is out of watches, so the paths are checked on a timer
};

// These return the index of a path that has lost its cover, or -1.
int guards_start(struct guards* guards, char** paths, size_t count);
int guards_check(struct guards* guards);
