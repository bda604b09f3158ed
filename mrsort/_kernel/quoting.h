/* Tells which of 64 bytes are inside quotes, where separators and line ends don't count.
 *
 * A running XOR over the quotes gives them. That alone would misread `6" nail`. A quote opens only
 * at the start of a cell, or straight after a closing quote, which is how `""` works. Any other
 * opener is text: it is taken out of the mask and the XOR is done again, which costs nothing in
 * files that have none. */
#ifndef MRSORT_QUOTING_H
#define MRSORT_QUOTING_H

#include "vector.h"

typedef struct {
    uint64_t inside;   /* all ones or all zeros */
    uint64_t may_open; /* 1 or 0 */
} Quoting;

static inline uint64_t running_xor(uint64_t bits) {
    bits ^= bits << 1;
    bits ^= bits << 2;
    bits ^= bits << 4;
    bits ^= bits << 8;
    bits ^= bits << 16;
    bits ^= bits << 32;
    return bits;
}

/* Classifies up to 64 bytes of `rest`, and gives the mask of those that are inside quotes. */
ALWAYS_INLINE uint64_t read_masks(Classifier *classify, Slice rest, Dialect dialect,
                                  Quoting *quoting, Masks *masks) {
    int last = 63;
    if (__builtin_expect(rest.size >= 64, 1)) {
        *masks = classify(rest.data, dialect);
    } else {
        uint8_t padded[64] = {0};
        memcpy(padded, rest.data, rest.size);
        *masks = classify(padded, dialect);
        last = (int)rest.size - 1;
        masks->separators &= UINT64_MAX >> (63 - last);
    }
    uint64_t quotes = dialect.quoting ? masks->quotes : 0;
    uint64_t delimiters = masks->separators | masks->line_ends, inside = quoting->inside;
    if (!(quotes | inside)) {
        quoting->may_open = delimiters >> last & 1;
        return 0;
    }
    while (quotes) {
        inside = running_xor(quotes) ^ quoting->inside;
        uint64_t stray = quotes & inside & ~((delimiters | quotes) << 1 | quoting->may_open);
        if (!stray) break;
        quotes ^= stray & -stray;
        inside = quoting->inside;
    }
    quoting->inside = -(inside >> last & 1);
    quoting->may_open = (delimiters | quotes) >> last & 1;
    return inside;
}

#endif
