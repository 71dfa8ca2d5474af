// How libmcount got into this process, so that it can follow an exec.
#pragma once

const char *library_path(void);
const char *session_variable(void);
