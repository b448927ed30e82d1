#include "lib/symbols/files.h"

#include <fcntl.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/outfile.h"
#include "lib/base/put.h"

#define PIECE_SIZE (256 * 1024)
#define MAX_TEXT_SIZE (128 * 1024 * 1024)

/* Merely opening a device can act on it, so the path is checked first, and the file afterwards. */
int
regular_file_open(const char *path, struct stat *status)
{
	int fd = stat(path, status) == 0 && S_ISREG(status->st_mode)
			 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
			 : -1;

	if (fd >= 0 && (fstat(fd, status) != 0 || !S_ISREG(status->st_mode)))
		file_close(&fd);
	if (fd >= 0)
		outfile_protect(status);
	return fd;
}

GString *
regular_file_read(const char *path, struct stat *status)
{
	int fd = regular_file_open(path, status);
	g_autoptr(GString) text = g_string_new(NULL);
	ssize_t got = -1;

	while (fd >= 0 && status->st_size <= MAX_TEXT_SIZE && text->len <= MAX_TEXT_SIZE) {
		char *to = put_room(text, PIECE_SIZE);

		if ((got = read(fd, to, PIECE_SIZE)) <= 0)
			break;
		put_done(text, to + got);
	}
	file_close(&fd);
	text->str[text->len] = '\0';
	return got ? NULL : g_steal_pointer(&text);
}

char *
build_id_path(const char *folder, const char *build_id, const char *ending)
{
	return g_strdup_printf("%s/.build-id/%.2s/%s%s", folder, build_id, build_id + 2, ending);
}

char *
build_id_cache_path(const char *build_id, const char *ending)
{
	const char *chosen = g_getenv("PERF_BUILDID_DIR");
	g_autofree char *usual = g_build_filename(g_get_home_dir(), ".debug", NULL);

	return build_id_path(chosen ? chosen : usual, build_id, ending);
}
