#include "lib/read/ctf/child_folder.h"

#include <fcntl.h>
#include <unistd.h>

#include "lib/base/file.h"

#define COPY_BYTES (128 * 1024)

static bool
add_file(const struct child_task *task, const char *name, const char *prefix,
	 const struct member_file *member, uint64_t begin, uint64_t end)
{
	const struct members *members = task->session->members;
	g_autofree char *path = g_build_filename(task->folder, name, NULL);
	g_autofree char *real = member_real_path(members, member);

	if (real && !*prefix && end - begin == member->size && symlink(real, path) == 0)
		return true;

	const int from = member_open(members, member);
	const int to = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
	g_autofree char *buffer = g_malloc(COPY_BYTES);
	bool copied = file_write(to, prefix, strlen(prefix));

	for (uint64_t at = begin; copied && at < end; at += COPY_BYTES) {
		const size_t size = (size_t)MIN(end - at, COPY_BYTES);

		copied = file_read_at(from, member->offset + at, buffer, size) == (ssize_t)size &&
			 file_write(to, buffer, size);
	}
	close(from);
	return close(to) == 0 && copied;
}

bool
child_folder_fill(const struct child_task *task)
{
	for (size_t i = 0; i < task->count; i++) {
		const struct packet_range *range = &task->ranges[i];
		g_autofree char *name = g_strdup_printf("%zu", i);

		if (!add_file(task, name, "", range->file->member, range->begin, range->end))
			return false;
	}
	return add_file(task, "metadata", task->trace->lacks_signature ? "/* CTF 1.8 */ " : "",
			task->trace->metadata, 0, task->trace->metadata->size);
}
