/* The dynamic linker knows only the originals, so its calls are translated for a rank that runs copies. */
#pragma once

#include "loader/fixes.h"

extern const struct redirection linker_redirections[];
