// Optional features. packages.txt declares them, and configure defines HAVE_NAME as 0 or 1 for each.
#pragma once

#include "utils/error.h"

// `what` is what the user asked for.
static inline struct error *feature_left_out(const char *what, const char *feature)
{
	return error_create("%s was left out of this build; install the library that './configure --with-%s' "
			    "asks for, and build again",
			    what, feature);
}
