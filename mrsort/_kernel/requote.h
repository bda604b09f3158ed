/* Writes a cell among other neighbours than it had, or in another dialect. */
#pragma once

#include "cell.h"

/* As it came if that reads back the same, or else quoted or escaped. False if it needs one of those
 * and `to` has neither. */
bool add_requoted(Buffer *out, Slice span, const Dialect *from, const Dialect *to,
                  bool quotes_strays, Buffer *spare);
