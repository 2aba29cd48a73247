#include "tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct process {
  pid_t id;
  pid_t parent;
  pid_t group;
};

static bool read_process(const char* name, struct process* process) {
  char text[512];
  process->id = (pid_t)strtol(name, NULL, 10);
  if (process->id <= 0) return false;
  (void)snprintf(text, sizeof text, "/proc/%d/stat", process->id);
  const int fd = open(text, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return false;
  const ssize_t count = read(fd, text, sizeof text - 1);
  close(fd);
  text[count > 0 ? count : 0] = '\0';
  // "ID (NAME) STATE PARENT GROUP …", where NAME may hold anything.
  char* rest = strrchr(text, ')');
  if (rest == NULL || strlen(rest) < 4) return false;
  process->parent = (pid_t)strtol(rest + 4, &rest, 10);
  process->group = (pid_t)strtol(rest, NULL, 10);
  return true;
}

// Returns how many it put in `*table`, which the caller frees.
static size_t list_processes(struct process** table) {
  DIR* const folder = opendir("/proc");
  if (folder == NULL) return 0;
  size_t count = 0;
  size_t room = 0;
  for (const struct dirent* entry = readdir(folder); entry != NULL; entry = readdir(folder)) {
    if (count == room) {
      struct process* const larger = realloc(*table, (2 * room + 256) * sizeof **table);
      if (larger == NULL) break;
      *table = larger;
      room = 2 * room + 256;
    }
    if (read_process(entry->d_name, &(*table)[count])) ++count;
  }
  closedir(folder);
  return count;
}

// Moves our descendants to the front and returns their number.
static size_t gather_descendants(struct process* table, size_t count) {
  size_t found = 0;
  for (size_t visited = 0; visited <= found; ++visited) {
    const pid_t parent = visited == 0 ? getpid() : table[visited - 1].id;
    for (size_t i = found; i < count; ++i) {
      if (table[i].parent != parent) continue;
      const struct process child = table[i];
      table[i] = table[found];
      table[found++] = child;
    }
  }
  return found;
}

void tree_signal(pid_t group, int signal) {
  struct process* table = NULL;
  const size_t count = list_processes(&table);
  const size_t descendants = table != NULL ? gather_descendants(table, count) : 0;
  // The id of an empty group may have been reused. Without /proc, the group is all we know.
  bool group_lives = descendants == 0;
  for (size_t i = 0; i < descendants; ++i) {
    if (table[i].group == group) {
      group_lives = true;
    } else {
      kill(table[i].id, signal);
    }
  }
  if (group_lives) kill(-group, signal);
  free(table);
}
