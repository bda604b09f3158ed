/* Writes a cell among other neighbours than it had, or in another dialect. */
#pragma once

#include "cell.h"

/* Copies the cell if that reads back the same, or else quotes or escapes it. False if it cannot. */
bool add_requoted(Buffer *out, Slice span, const Dialect *from, const Dialect *to,
                  bool quotes_strays, Buffer *spare);
