#include "cmds/view/page.h"

#include <fcntl.h>

#define SIGNATURE "<meta name=\"generator\" content=\"uftrace view\">"
#define SIGNATURE_REACH 256

extern const char view_html[], view_style[], view_script[]; // in page_sources.S

// Copies the text up to a mark, and returns what follows the mark.
static const char *copy_up_to(struct output *out, const char *text, const char *mark)
{
	const char *found = strstr(text, mark);
	output_bytes(out, text, found - text);
	return found + strlen(mark);
}

void page_write(const struct payload *payload, struct output *out)
{
	const char *rest = copy_up_to(out, view_html, "/* style */");
	output_text(out, view_style);
	rest = copy_up_to(out, rest, "/* payload */");
	payload_write(payload, out);
	rest = copy_up_to(out, rest, "/* script */");
	output_text(out, view_script);
	output_text(out, rest);
}

bool page_is_ours(const char *path)
{
	char start[SIGNATURE_REACH + 1] = "";
	scoped_fd fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	return fd >= 0 && read(fd, start, SIGNATURE_REACH) > 0 && strstr(start, SIGNATURE);
}
