/* A wide number is limbs of nine digits, the lowest first, which all have its sign. A limb never
 * straddles the point, so numbers of any scales are added without a multiplication. */
#include "decimal.h"

#include <math.h>
#include <stddef.h>

enum { LIMB_DIGITS = 9, BASE = 1000000000, MAX_LIMBS = 200, MAX_POWER = 18 };

typedef struct {
    int64_t above, below; /* how many infinities of each sign it holds. Both make NaN */
    uint16_t scale;       /* digits after the point */
    uint16_t point, size; /* limbs after the point, and in all */
    uint16_t unused;
    int64_t limbs[MAX_LIMBS];
} Wide;

enum { WIDE_HEAD = offsetof(Wide, limbs) };
_Static_assert(sizeof(Wide) <= MAX_DECIMAL, "a wide number must fit its room");

static const int64_t POWERS[MAX_POWER + 1] = {
    1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000, 10000000000,
    100000000000, 1000000000000, 10000000000000, 100000000000000, 1000000000000000,
    10000000000000000, 100000000000000000, 1000000000000000000,
};

/* Sets it to zero, or to NaN if it would not fit, which only damaged bytes cause. */
static bool begin_wide(Wide *wide, size_t scale, size_t point, size_t size) {
    const bool fits = size <= MAX_LIMBS && point <= size && scale <= LIMB_DIGITS * point;
    memset(wide, 0, WIDE_HEAD + (fits ? size * sizeof *wide->limbs : 0));
    if (!fits) {
        wide->above = wide->below = 1;
        return false;
    }
    wide->scale = (uint16_t)scale;
    wide->point = (uint16_t)point;
    wide->size = (uint16_t)size;
    return true;
}

static inline size_t limbs_for(size_t digits) { return (digits + LIMB_DIGITS - 1) / LIMB_DIGITS; }

static inline int sign_of(const Wide *wide) {
    for (size_t at = wide->size; at--;)
        if (wide->limbs[at]) return wide->limbs[at] > 0 ? 1 : -1;
    return 0;
}

static inline bool is_finite(const Wide *wide) { return !wide->above && !wide->below; }

/* Its top limb must have room for the carry. */
static void normalize(Wide *wide) {
    int64_t *limbs = wide->limbs;
    for (size_t at = 1; at < wide->size; at++) {
        limbs[at] += limbs[at - 1] / BASE;
        limbs[at - 1] %= BASE;
    }
    const int sign = sign_of(wide);
    for (size_t at = 1; at < wide->size; at++) {
        if (limbs[at - 1] * sign >= 0) continue;
        limbs[at - 1] += sign * BASE;
        limbs[at] -= sign;
    }
    while (wide->size > wide->point && !limbs[wide->size - 1]) wide->size--;
}

static void unpack(Slice packed, Wide *wide) {
    if (packed.size == SMALL_SIZE) {
        const size_t scale = packed.data[8], point = limbs_for(scale);
        begin_wide(wide, scale, point, point + 4);
        int64_t digits = decimal_count(packed);
        for (size_t at = 0; digits; at++, digits /= BASE)
            wide->limbs[at] = digits % BASE * POWERS[LIMB_DIGITS * point - scale];
        normalize(wide);
        return;
    }
    memset(wide, 0, WIDE_HEAD);
    memcpy(wide, packed.data, MIN(packed.size, sizeof *wide));
    if (packed.size != WIDE_HEAD + wide->size * sizeof *wide->limbs || wide->size > MAX_LIMBS ||
        wide->point > wide->size || wide->scale > LIMB_DIGITS * wide->point)
        begin_wide(wide, 0, 0, SIZE_MAX);
}

static Slice pack(const Wide *wide, DecimalRoom *room) {
    const size_t size = WIDE_HEAD + wide->size * sizeof *wide->limbs;
    return (Slice){memcpy(room->bytes, wide, size), size};
}

Slice infinite_decimal(bool negative, DecimalRoom *room) {
    Wide wide;
    begin_wide(&wide, 0, 0, 0);
    *(negative ? &wide.below : &wide.above) = 1;
    return pack(&wide, room);
}

bool pack_number(const Number *number, DecimalRoom *room, Slice *packed) {
    const size_t size = digit_count(number), first = leading_zeros(number);
    const int64_t exponent = ten_power(number);
    if (-exponent > MAX_PLACES || (int64_t)(size - first) + exponent > MAX_PLACES) return false;
    const size_t scale = (size_t)(exponent < 0 ? -exponent : 0);
    const size_t zeros = (size_t)(exponent > 0 ? exponent : 0), count = size - first + zeros;
    const int sign = number->negative ? -1 : 1;
    if (count <= MAX_POWER && scale <= UINT8_MAX) {
        *packed = small_decimal(sign * coefficient(number) * POWERS[zeros], (unsigned)scale, room);
        return true;
    }
    Wide wide;
    const size_t point = limbs_for(scale);
    begin_wide(&wide, scale, point, point + limbs_for(count));
    for (size_t at = size, place = LIMB_DIGITS * point - scale + zeros; at-- > first; place++)
        wide.limbs[place / LIMB_DIGITS] +=
            sign * POWERS[place % LIMB_DIGITS] * digit_at(number, at);
    normalize(&wide);
    *packed = pack(&wide, room);
    return true;
}

static void add_wide(const Wide *a, const Wide *b, Operation operation, Wide *sum) {
    const size_t point = MAX(a->point, b->point);
    const size_t whole = (size_t)MAX(a->size - a->point, b->size - b->point);
    const int sign = operation == ADD ? 1 : -1;
    if (!begin_wide(sum, MAX(a->scale, b->scale), point, point + whole + 1)) return;
    for (size_t at = 0; at < a->size; at++) sum->limbs[point - a->point + at] = a->limbs[at];
    for (size_t at = 0; at < b->size; at++)
        sum->limbs[point - b->point + at] += sign * b->limbs[at];
    sum->above = a->above + (operation > WITHDRAW ? b->below : sign * b->above);
    sum->below = a->below + (operation > WITHDRAW ? b->above : sign * b->below);
}

static void multiply_wide(const Wide *a, const Wide *b, Wide *product) {
    if (!begin_wide(product, (size_t)a->scale + b->scale, (size_t)a->point + b->point,
                    (size_t)a->size + b->size + 1))
        return;
    if ((is_finite(a) && !sign_of(a)) || (is_finite(b) && !sign_of(b))) return;
    product->above = a->above + b->above;
    product->below = a->below + b->below;
    for (size_t i = 0; i < a->size; i++) {
        for (size_t j = 0; j < b->size; j++) {
            const int64_t limb = product->limbs[i + j] + a->limbs[i] * b->limbs[j];
            product->limbs[i + j] = limb % BASE;
            product->limbs[i + j + 1] += limb / BASE;
        }
    }
}

/* False if it does not fit. */
static bool calculate_small(Operation operation, Slice a, Slice b, int64_t *digits,
                            unsigned *scale) {
    int64_t x = decimal_count(a), y = decimal_count(b);
    const unsigned x_scale = a.data[8], y_scale = b.data[8];
    *scale = operation == MULTIPLY ? x_scale + y_scale : MAX(x_scale, y_scale);
    if (operation == MULTIPLY) return *scale <= UINT8_MAX && !__builtin_mul_overflow(x, y, digits);
    if (*scale - MIN(x_scale, y_scale) > MAX_POWER) return false;
    if (__builtin_mul_overflow(x, POWERS[*scale - x_scale], &x)) return false;
    if (__builtin_mul_overflow(y, POWERS[*scale - y_scale], &y)) return false;
    return operation == ADD ? !__builtin_add_overflow(x, y, digits)
                            : !__builtin_sub_overflow(x, y, digits);
}

Slice calculate_any(Operation operation, Slice a, Slice b, DecimalRoom *room) {
    if (!a.size || !b.size) {
        if (operation == EXCEEDS) return small_decimal(0, 0, room);
        return operation > WITHDRAW ? (Slice){a.data, 0} : a.size ? a : b;
    }
    int64_t digits;
    unsigned scale;
    if (a.size == SMALL_SIZE && b.size == SMALL_SIZE &&
        calculate_small(operation, a, b, &digits, &scale))
        return operation == EXCEEDS ? small_decimal(digits > 0, 0, room)
                                    : small_decimal(digits, scale, room);
    Wide x, y, result;
    unpack(a, &x);
    unpack(b, &y);
    if (operation == MULTIPLY) multiply_wide(&x, &y, &result);
    else add_wide(&x, &y, operation, &result);
    normalize(&result);
    if (operation != EXCEEDS) return pack(&result, room);
    return small_decimal(is_finite(&result) ? sign_of(&result) > 0 : !result.below, 0, room);
}

/* As digits and an exponent, which strtod reads in any locale. There are more digits than a double
 * can resolve, and a last 1 stands for any that are left. */
static void add_quotient_text(Buffer *out, const Wide *dividend, __int128 divisor) {
    enum { MIN_LIMBS = 4 };
    __int128 rest = 0;
    int at = dividend->size, found = 0;
    buffer_add_text(out, sign_of(dividend) < 0 ? "-0" : "0");
    while (at > 0 || (rest && found < MIN_LIMBS)) {
        rest = rest * BASE + (--at >= 0 ? llabs(dividend->limbs[at]) : 0);
        const uint64_t limb = (uint64_t)(rest / divisor);
        rest -= limb * divisor;
        if ((found += found || limb)) buffer_add_number(out, limb, LIMB_DIGITS);
    }
    buffer_add_text(out, rest ? "1e-" : "0e-");
    buffer_add_number(out, (uint64_t)(LIMB_DIGITS * (dividend->point - at) + 1), 1);
    buffer_add_byte(out, 0);
}

bool divide(Slice a, Slice b, bool wants_root, double *quotient, Buffer *spare) {
    if (!a.size || !b.size) return false;
    const int64_t exact = (int64_t)1 << 53, x = decimal_count(a), count = decimal_count(b);
    int64_t y;
    if (a.size == SMALL_SIZE && x > -exact && x < exact && count > 0 && a.data[8] <= MAX_POWER &&
        !__builtin_mul_overflow(count, POWERS[a.data[8]], &y) && y < exact) {
        *quotient = wants_root ? (double)sqrtl((long double)x / y) : (double)x / (double)y;
        return true;
    }
    Wide dividend, wide;
    unpack(a, &dividend);
    unpack(b, &wide);
    __int128 divisor = 0;
    for (size_t at = MIN(wide.size, 3); at--;) divisor = divisor * BASE + wide.limbs[at];
    if (divisor <= 0) return false;
    if (!is_finite(&dividend)) {
        *quotient = !dividend.below ? INFINITY : !dividend.above ? -INFINITY : NAN;
        return true;
    }
    spare->size = 0;
    add_quotient_text(spare, &dividend, divisor);
    const char *text = spare->failed ? "" : (const char *)spare->data;
    *quotient = wants_root ? (double)sqrtl(strtold(text, NULL)) : strtod(text, NULL);
    return true;
}

bool add_decimal_text(Buffer *out, Slice packed, uint8_t mark) {
    if (!packed.size) return false;
    if (packed.size == SMALL_SIZE && packed.data[8] <= MAX_POWER) {
        const int64_t digits = decimal_count(packed);
        const uint64_t size = magnitude(digits);
        const uint8_t scale = packed.data[8];
        if (digits < 0) buffer_add_byte(out, '-');
        buffer_add_number(out, scale ? size / (uint64_t)POWERS[scale] : size, 1);
        if (scale) buffer_add_byte(out, mark);
        if (scale) buffer_add_number(out, size % (uint64_t)POWERS[scale], scale);
        return true;
    }
    Wide wide;
    unpack(packed, &wide);
    if (!is_finite(&wide)) return false;
    if (sign_of(&wide) < 0) buffer_add_byte(out, '-');
    if (wide.size == wide.point) buffer_add_byte(out, '0');
    for (size_t at = wide.size; at--;) {
        if (at + 1 == wide.point) buffer_add_byte(out, mark);
        const bool is_first = at + 1 == wide.size && at >= wide.point;
        buffer_add_number(out, (uint64_t)llabs(wide.limbs[at]), is_first ? 1 : LIMB_DIGITS);
    }
    if (wide.point && !out->failed) /* what is cut is zeros */
        out->size -= (size_t)(LIMB_DIGITS * wide.point - wide.scale) + !wide.scale;
    return true;
}
