#include "fold.h"

enum { PACK_FLOAT64 = 0xcb, PACK_UINT8 = 0xcc, PACK_INT8 = 0xd0, PACK_INT64 = 0xd3 };

typedef struct {
    enum { NOT_A_NUMBER, INTEGER, REAL } type;
    union {
        int64_t integer;
        double real;
        uint64_t bits;
    };
    Slice rest; /* what follows the number in the value */
} Operand;

static Operand read_operand(Slice value) {
    Operand operand = {.type = NOT_A_NUMBER};
    if (value.size < 2 || value.data[0] != PACK_PAIR) return operand;
    uint8_t code = value.data[1];
    size_t size = 0;
    if (code == PACK_FLOAT64) size = 8;
    else if (code >= PACK_UINT8 && code <= PACK_INT64) size = (size_t)1 << (code & 3);
    else if ((int8_t)code < -32) return operand;
    if (value.size < 2 + size) return operand;
    operand.bits = get_big_endian(value.data + 2, size);
    if (!size) operand.integer = (int8_t)code;
    else if (code >= PACK_INT8 && size < 8 && value.data[2] >> 7)
        operand.bits |= UINT64_MAX << 8 * size;
    else if (code >= PACK_UINT8 && code < PACK_INT8 && operand.integer < 0) return operand;
    operand.type = code == PACK_FLOAT64 ? REAL : INTEGER;
    operand.rest = slice_from(value, 2 + size);
    return operand;
}

static bool fold_operand(Operand *total, Operand next, FoldKind kind) {
    if (total->type != next.type || next.type == NOT_A_NUMBER) return false;
    bool real = next.type == REAL;
    if (kind == FOLD_MIN) {
        if (real ? next.real < total->real : next.integer < total->integer) total->bits = next.bits;
    } else if (kind == FOLD_MAX) {
        if (real ? next.real > total->real : next.integer > total->integer) total->bits = next.bits;
    } else if (real) {
        total->real += next.real;
    } else {
        if (__builtin_add_overflow(total->integer, next.integer, &next.integer)) return false;
        total->integer = next.integer;
    }
    return true;
}

bool fold_block(Slice block, FoldKind kind, Buffer *out, size_t *last) {
    Buffer value = {0};
    Record kept, next;
    bool complete = true;
    for (bool more = record_next(&block, &next); more;) {
        kept = next;
        Operand total = kind >= FOLD_SUM ? read_operand(kept.value) : (Operand){0};
        bool folded = false;
        while ((more = record_next(&block, &next)) && slice_equal(next.key, kept.key)) {
            if (kind == KEEP_LAST) kept = next;
            if (kind < FOLD_SUM) continue;
            if (!fold_operand(&total, read_operand(next.value), kind)) {
                complete = false;
                break;
            }
            folded = true;
        }
        *last = out->size;
        if (!folded) {
            buffer_add_slice(out, kept.whole);
            continue;
        }
        uint8_t head[10] = {PACK_PAIR, total.type == REAL ? PACK_FLOAT64 : PACK_INT64};
        put_big_endian(head + 2, total.bits, 8);
        value.size = 0;
        buffer_add(&value, head, sizeof head);
        buffer_add_slice(&value, total.rest);
        record_add(out, kept.group_size, kept.key, buffer_slice(&value));
    }
    out->failed |= value.failed;
    buffer_free(&value);
    return complete;
}

void keep_top(Slice block, size_t limit, Slice *group, size_t *taken, Buffer *out) {
    for (Record record; record_next(&block, &record);) {
        if (!slice_equal(record_group(&record), *group)) {
            *group = record_group(&record);
            *taken = 0;
        }
        if (*taken < limit) {
            buffer_add_slice(out, record.whole);
            ++*taken;
        }
    }
}
