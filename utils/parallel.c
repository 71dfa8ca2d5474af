#include "utils/parallel.h"

#include <glib.h>

struct share {
	parallel_job *job;
	void *context;
	unsigned index;
	GThread *thread; // NULL if it falls to the caller
};

static gpointer run_share(gpointer pointer)
{
	const struct share *share = pointer;
	share->job(share->context, share->index);
	return NULL;
}

void parallel_run(unsigned count, parallel_job *job, void *context)
{
	g_autofree struct share *shares = g_new(struct share, count);
	for (unsigned i = 0; i < count; i++) {
		shares[i] = (struct share){ job, context, i, NULL };
		if (i)
			shares[i].thread = g_thread_try_new("worker", run_share, &shares[i], NULL);
	}
	for (unsigned i = 0; i < count; i++) {
		if (shares[i].thread)
			g_thread_join(shares[i].thread);
		else
			run_share(&shares[i]);
	}
}
