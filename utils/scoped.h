// Resources that their scope releases, so that any line may return.
#pragma once

#include <glib.h>
#include <unistd.h>

// Initialise at the declaration. g_steal_pointer() hands the object on.
#define scoped(type) __attribute__((cleanup(type##_release), unused)) struct type *

// Sits beside the declaration of `destroy`, which accepts NULL.
#define DEFINE_SCOPED(type, destroy)                            \
	static inline void type##_release(struct type **object) \
	{                                                       \
		destroy(*object);                               \
	}

#define scoped_fd __attribute__((cleanup(fd_release))) int

static inline void fd_release(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}
