/* How a cgroup's path is shown to people. */
#pragma once

/*
 * Returns a new string: the path, or if that is long, the path with its hashes cut short and its
 * middle left out. Different paths stay different, but by chance. It is not yet safe to print.
 */
char *cgroup_short_name(const char *path);
