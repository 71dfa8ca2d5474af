// Shares work among the processors.
#pragma once

typedef void parallel_job(void *context, unsigned index);

// Runs `job` once for each index below `count`, each on a thread of its own, and waits for them all.
void parallel_run(unsigned count, parallel_job *job, void *context);
