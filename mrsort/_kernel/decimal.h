/* Exact decimal numbers, which keep their scale: 0.10 + 0.20 is 0.30.
 *
 * They are passed as bytes. A missing number is empty. A small one has nine bytes: a 64-bit
 * coefficient and its scale. Any other size is a wide one, as in decimal.c. */
#pragma once

#include "number.h"

enum { SMALL_SIZE = 9 };
enum { MAX_PLACES = 400 }; /* of a cell, on either side of its point. Every double fits */
enum { MAX_DECIMAL = 1632 }; /* bytes, for the squares of such cells and their sums */

typedef struct {
    uint8_t bytes[MAX_DECIMAL];
} DecimalRoom;

ALWAYS_INLINE Slice small_decimal(int64_t digits, unsigned scale, DecimalRoom *room) {
    put_le64(room->bytes, (uint64_t)digits);
    room->bytes[8] = (uint8_t)scale;
    return (Slice){room->bytes, SMALL_SIZE};
}

/* The value of a number that is known to be a small integer, such as a count. */
ALWAYS_INLINE int64_t decimal_count(Slice packed) {
    return packed.size == SMALL_SIZE ? (int64_t)get_le64(packed.data) : 0;
}

/* False if it has too many places. */
bool pack_number(const Number *number, DecimalRoom *room, Slice *packed);
Slice infinite_decimal(bool negative, DecimalRoom *room);

typedef enum {
    ADD,      /* a missing number adds nothing */
    WITHDRAW, /* undoes an ADD, even that of an infinity */
    SUBTRACT, /* from here on, a missing number gives none, or 0 under EXCEEDS */
    MULTIPLY, /* with an infinity, only for a square or a factor that is not negative */
    EXCEEDS,  /* 1 or 0 */
} Operation;

Slice calculate_any(Operation operation, Slice a, Slice b, DecimalRoom *room);

/* The usual addition: false unless both are small and of one scale, and so is their sum. */
ALWAYS_INLINE bool add_small(Slice a, Slice b, int64_t *sum) {
    return a.size == SMALL_SIZE && b.size == SMALL_SIZE && a.data[8] == b.data[8] &&
           !__builtin_add_overflow(decimal_count(a), decimal_count(b), sum);
}

/* The result is one of the operands, or lies in `room`. An operand may lie there too. */
ALWAYS_INLINE Slice calculate(Operation operation, Slice a, Slice b, DecimalRoom *room) {
    int64_t sum;
    if (operation == ADD && add_small(a, b, &sum)) return small_decimal(sum, a.data[8], room);
    return calculate_any(operation, a, b, room);
}

/* The double that is nearest to a / b, or its square root. `b` is a count, or the product of two.
 * False if either is missing, or `b` is 0. */
bool divide(Slice a, Slice b, bool wants_root, double *quotient, Buffer *spare);

/* Writes it with all its places, unless it is missing or not finite. */
bool add_decimal_text(Buffer *out, Slice packed, uint8_t mark);
