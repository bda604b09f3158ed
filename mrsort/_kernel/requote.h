/* Writes a cell among other neighbours than it had, or in another dialect. */
#ifndef MRSORT_REQUOTE_H
#define MRSORT_REQUOTE_H

#include "cell.h"

/* As it came if that reads back the same, or else quoted or escaped. The dialects have the same
 * quote and escape, if `from` has any. False if it needs one and `to` has neither. */
bool add_requoted(Buffer *out, Slice span, const Dialect *from, const Dialect *to, Buffer *spare);

#endif
