#include "record/system/perf.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include "utils/scoped.h"

#define MIN_BUFFER_SIZE (16 << 10)
#define WAKE_SHARE 4
// PERF_FORMAT_LOST, which kernels and headers have from Linux 6.0.
#define FORMAT_LOST (1U << 4)

// A sample starts with this, and any other record ends with it.
struct perf_identity {
	uint32_t pid, tid;
	uint64_t time;
};

struct buffer {
	struct perf_event_mmap_page *page; // NULL until the first event, and for a processor that is offline
	int fd;
};

struct perf {
	clockid_t clock;
	size_t buffer_size;
	uint64_t read_format;
	int cpu_count;
	struct buffer *buffers;
	GArray *descriptors; // int
	GArray *task_descriptors;
};

// Counts nothing, and any user may open it.
static const struct perf_event_attr dummy_event = {
	.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .exclude_kernel = true, .exclude_hv = true
};

static int open_event(struct perf_event_attr *attributes, pid_t tid, int cpu)
{
	attributes->size = sizeof(*attributes);
	return syscall(SYS_perf_event_open, attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static bool can_open(struct perf_event_attr attributes)
{
	attributes.disabled = true;
	scoped_fd fd = open_event(&attributes, 0, -1);
	return fd >= 0;
}

struct perf *perf_create(clockid_t clock, size_t buffer_size)
{
	struct perf_event_attr counting = dummy_event;
	counting.read_format = FORMAT_LOST;
	struct perf *perf = g_new(struct perf, 1);
	*perf = (struct perf){
		.clock = clock,
		.buffer_size = 1UL << g_bit_storage(
				       MAX(buffer_size, (size_t)MAX(MIN_BUFFER_SIZE, getpagesize())) - 1),
		.read_format = can_open(counting) ? FORMAT_LOST : 0,
		.cpu_count = get_nprocs_conf(),
		.descriptors = g_array_new(false, false, sizeof(int)),
		.task_descriptors = g_array_new(false, false, sizeof(int)),
	};
	perf->buffers = g_new0(struct buffer, perf->cpu_count);
	return perf;
}

void perf_destroy(struct perf *perf)
{
	if (!perf)
		return;
	for (int cpu = 0; cpu < perf->cpu_count; cpu++) {
		struct perf_event_mmap_page *page = perf->buffers[cpu].page;
		if (page)
			munmap(page, page->data_offset + page->data_size);
	}
	for (guint i = 0; i < perf->descriptors->len; i++)
		close(g_array_index(perf->descriptors, int, i));
	g_array_unref(perf->task_descriptors);
	g_array_unref(perf->descriptors);
	g_free(perf->buffers);
	g_free(perf);
}

static bool connect_buffer(struct perf *perf, struct buffer *buffer, int fd)
{
	if (buffer->page)
		return !ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, buffer->fd);
	void *page = mmap(NULL, getpagesize() + perf->buffer_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page != MAP_FAILED)
		*buffer = (struct buffer){ page, fd };
	return buffer->page;
}

static int open_on_cpu(struct perf *perf, struct perf_event_attr *attributes, pid_t tid, int cpu)
{
	for (;; perf->buffer_size /= 2) {
		attributes->wakeup_watermark = perf->buffer_size / WAKE_SHARE;
		int fd = open_event(attributes, tid, cpu);
		if (fd < 0 || connect_buffer(perf, &perf->buffers[cpu], fd))
			return fd;
		int cause = errno;
		close(fd);
		errno = cause;
		if (perf->buffers[cpu].page || perf->buffer_size <= MIN_BUFFER_SIZE)
			return -1;
	}
}

static bool follow(struct perf *perf, struct perf_event_attr attributes, pid_t tid)
{
	attributes.sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	attributes.sample_id_all = attributes.inherit = attributes.watermark = attributes.use_clockid = true;
	attributes.clockid = perf->clock;
	attributes.read_format = perf->read_format;
	for (int cpu = 0; cpu < perf->cpu_count; cpu++) {
		int fd = open_on_cpu(perf, &attributes, tid, cpu);
		if (fd < 0 && errno == ENODEV)
			continue;
		if (fd < 0)
			return false;
		g_array_append_val(perf->descriptors, fd);
		if (attributes.task)
			g_array_append_val(perf->task_descriptors, fd);
	}
	return true;
}

bool perf_follow_tasks(struct perf *perf, pid_t tid, bool with_switches, bool with_mappings)
{
	struct perf_event_attr attributes = dummy_event;
	attributes.task = attributes.comm = true;
	attributes.mmap = with_mappings;
	attributes.context_switch = with_switches;
	return follow(perf, attributes, tid);
}

// Without PERF_SAMPLE_PERIOD, a tracepoint that adds more than 1 to its count would repeat its sample.
bool perf_follow_tracepoint(struct perf *perf, pid_t tid, uint32_t id, bool with_address)
{
	return follow(perf,
		      (struct perf_event_attr){ .type = PERF_TYPE_TRACEPOINT,
						.config = id,
						.sample_period = 1,
						.sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
							       PERF_SAMPLE_RAW,
						.exclude_callchain_kernel = true,
						.exclude_callchain_user = !with_address,
						.sample_max_stack = 1 },
		      tid);
}

bool perf_may_trace_kernel(void)
{
	return can_open(
		(struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY });
}

bool perf_has_hardware_counters(void)
{
	return can_open((struct perf_event_attr){ .type = PERF_TYPE_HARDWARE,
						  .config = PERF_COUNT_HW_CPU_CYCLES,
						  .exclude_kernel = true,
						  .exclude_hv = true });
}

int perf_open_idle_event(void)
{
	struct perf_event_attr attributes = dummy_event;
	attributes.disabled = true;
	return open_event(&attributes, 0, -1);
}

uint64_t perf_count_lost(const struct perf *perf)
{
	uint64_t total = 0;
	for (guint i = 0; i < perf->descriptors->len; i++) {
		struct {
			uint64_t value, lost;
		} counts;
		if (read(g_array_index(perf->descriptors, int, i), &counts, sizeof(counts)) == sizeof(counts))
			total += counts.lost;
	}
	return total;
}

void perf_enable(struct perf *perf, bool on)
{
	for (guint i = 0; i < perf->descriptors->len; i++)
		ioctl(g_array_index(perf->descriptors, int, i),
		      on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

// All of them, because one whose threads have ended only hangs up.
void perf_list_descriptors(const struct perf *perf, GArray *descriptors)
{
	for (guint i = 0; i < perf->task_descriptors->len; i++) {
		struct pollfd descriptor = { .fd = g_array_index(perf->task_descriptors, int, i),
					     .events = POLLIN };
		g_array_append_val(descriptors, descriptor);
	}
}

static void copy_out(const struct perf_event_mmap_page *page, uint64_t position, void *to, size_t size)
{
	const char *data = (const char *)page + page->data_offset;
	size_t start = position & (page->data_size - 1), first = MIN(size, page->data_size - start);
	memcpy(mempcpy(to, data + start, first), data, size - first);
}

static void read_buffer(struct perf_event_mmap_page *page, int cpu, struct batch *batch)
{
	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	struct perf_event_header header;
	for (uint64_t tail = page->data_tail; tail < head; tail += header.size) {
		struct perf_identity identity;
		copy_out(page, tail, &header, sizeof(header));
		copy_out(page,
			 tail + (header.type == PERF_RECORD_SAMPLE ? sizeof(header)
								   : header.size - sizeof(identity)),
			 &identity, sizeof(identity));
		copy_out(page, tail,
			 batch_add(batch, (struct moment){ identity.time, identity.tid, cpu }, header.size),
			 header.size);
	}
	__atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);
}

void perf_read(struct perf *perf, struct batch *batch)
{
	for (int cpu = 0; cpu < perf->cpu_count; cpu++)
		if (perf->buffers[cpu].page)
			read_buffer(perf->buffers[cpu].page, cpu, batch);
}

struct perf_sample perf_sample_of(const struct perf_event_header *record)
{
	const struct {
		struct perf_identity identity;
		uint64_t period;
		uint64_t count;
		uint64_t addresses[]; // PERF_CONTEXT_USER, then the address
	} *body = (const void *)(record + 1);
	const uint32_t *size = (const void *)(body->addresses + body->count);
	return (struct perf_sample){ body->identity.pid, body->count > 1 ? body->addresses[1] : 0,
				     (const uint8_t *)(size + 1), *size, *(const uint16_t *)(size + 1) };
}
