#include "libprobes/sites.h"

#include <errno.h>
#include <link.h>
#include <linux/membarrier.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "gate.h"
#include "include/uftrace/site.h"

#define TARGET_OF(member) ((void *)((const char *)&(member) + (member)))

struct visitor {
	int (*visit)(const struct site *site, void *context);
	void *context;
};

static void read_names(struct site *site, const void *names)
{
	site->marker.provider = names;
	site->marker.name = site->marker.provider + strlen(names) + 1;
}

static int visit_note(const struct visitor *visitor, unsigned type, const void *contents)
{
	struct site site = { 0 };
	if (type == UFTRACE_NOTE_GATE) {
		const struct uftrace_gate_note *gate = contents;
		site = (struct site){ .gate = TARGET_OF(gate->site),
				      .target = TARGET_OF(gate->target),
				      .is_wanted = TARGET_OF(gate->is_wanted) };
		read_names(&site, gate + 1);
	} else if (type == UFTRACE_NOTE_CALL) {
		const struct uftrace_call_note *call = contents;
		site = (struct site){ .marker = { .format = TARGET_OF(call->format),
						  .file = TARGET_OF(call->file),
						  .line = call->line },
				      .handler = TARGET_OF(call->handler) };
		read_names(&site, call + 1);
		site.marker.format += strlen(site.marker.name);
	}
	return site.marker.name ? visitor->visit(&site, visitor->context) : 0;
}

static size_t padded(size_t size)
{
	return (size + 3) & ~(size_t)3;
}

// Some linkers put notes of different alignments in one segment, with zeros between them.
static int visit_notes(const struct visitor *visitor, const char *next, const char *end)
{
	int result = 0;
	while (!result && end - next >= (long)sizeof(ElfW(Nhdr))) {
		const ElfW(Nhdr) *header = (const void *)next;
		const char *name = next + sizeof(*header), *contents = name + padded(header->n_namesz);
		next = header->n_namesz ? contents + padded(header->n_descsz)
					: next + sizeof(header->n_namesz);
		if (next <= end && header->n_namesz == sizeof(UFTRACE_NOTE_NAME) &&
		    !strcmp(name, UFTRACE_NOTE_NAME))
			result = visit_note(visitor, header->n_type, contents);
	}
	return result;
}

static int visit_file(struct dl_phdr_info *file, size_t size, void *visitor)
{
	(void)size;
	int result = 0;
	for (const ElfW(Phdr) *segment = file->dlpi_phdr;
	     !result && segment < file->dlpi_phdr + file->dlpi_phnum; segment++) {
		const char *start = (const char *)(file->dlpi_addr + segment->p_vaddr);
		if (segment->p_type == PT_NOTE)
			result = visit_notes(visitor, start, start + segment->p_memsz);
	}
	return result;
}

int sites_visit(int (*visit)(const struct site *site, void *context), void *context)
{
	return dl_iterate_phdr(visit_file, &(struct visitor){ visit, context });
}

static void synchronize_cores(void)
{
	syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0);
}

// Any other bytes are a tracer's: either it has opened the gate, or its copy of it looks at `is_wanted`.
int site_switch_gate(const struct site *site, bool is_open)
{
	uint8_t before[GATE_SIZE], after[GATE_SIZE];
	gate_code(site->gate, site->target, !is_open, before);
	gate_code(site->gate, site->target, is_open, after);
	__atomic_store_n(site->is_wanted, is_open, __ATOMIC_RELEASE);
	if (memcmp(site->gate, before, GATE_SIZE) != 0)
		return 0;

	uint8_t *page = site->gate - (uintptr_t)site->gate % getpagesize();
	size_t size = site->gate + GATE_SIZE - page;
	if (syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0) ||
	    mprotect(page, size, PROT_READ | PROT_WRITE | PROT_EXEC))
		return -errno;
	gate_write(site->gate, after, synchronize_cores);
	mprotect(page, size, PROT_READ | PROT_EXEC);
	return 0;
}
