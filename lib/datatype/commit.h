/* Committing a datatype gives it a layout. */
#pragma once

#include "datatype/datatype.h"

void datatype_commit(struct datatype *type);
