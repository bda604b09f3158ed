#include "fold.h"

#include "arrow.h"
#include "key.h"
#include "pack.h"
#include "slots.h"

enum { WIDEST_OPERAND = 10 }; /* with the pair that it begins */

typedef struct {
    enum { UNREAD, NOT_A_NUMBER, INTEGER, REAL } type;
    union {
        int64_t integer;
        double real;
        uint64_t bits;
    };
    Slice rest; /* what follows the number in the value */
} Operand;

static inline Operand read_operand(Slice value) {
    Operand operand = {.type = NOT_A_NUMBER};
    if (value.size < 2 || value.data[0] != PACK_PAIR) return operand;
    uint8_t code = value.data[1];
    if (code < 0x80) return (Operand){INTEGER, {code}, slice_from(value, 2)};
    size_t size = 0;
    if (code == PACK_FLOAT64) size = 8;
    else if (code >= PACK_UINT8 && code <= PACK_INT64) size = (size_t)1 << (code & 3);
    else if ((int8_t)code < -32) return operand;
    if (value.size < 2 + size) return operand;
    operand.bits = size == 8 ? __builtin_bswap64(get_le64(value.data + 2))
                             : get_big_endian(value.data + 2, size);
    if (!size) operand.integer = (int8_t)code;
    else if (code >= PACK_INT8) operand.integer = sign_extended(operand.bits, size);
    else if (code >= PACK_UINT8 && operand.integer < 0) return operand;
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

/* Folds the records of `block` that have the key of `kept` into it. False if one cannot be. */
static bool fold_key(Record *kept, Slice *block, FoldKind kind, Buffer *value) {
    Operand total = {.type = UNREAD};
    bool complete = true, folded = false;
    Slice ahead = *block;
    for (Record next; record_next(&ahead, &next) && slice_equal(next.key, kept->key);
         *block = ahead) {
        if (kind == KEEP_LAST) *kept = next;
        if (kind < FOLD_SUM) continue;
        if (total.type == UNREAD) total = read_operand(kept->value);
        if (!(complete = fold_operand(&total, read_operand(next.value), kind))) break;
        folded = true;
    }
    value->size = 0;
    uint8_t *out = folded ? buffer_room(value, WIDEST_OPERAND + total.rest.size) : NULL;
    if (!out) return complete;
    out[0] = PACK_PAIR;
    out[1] = total.type == REAL ? PACK_FLOAT64 : PACK_INT64;
    copy_slice(put_big_endian(out + 2, total.bits, 8), total.rest);
    kept->value = (Slice){out, WIDEST_OPERAND + total.rest.size};
    kept->whole.size = 0;
    return complete;
}

FLATTEN bool fold_block(Slice carried, Slice block, FoldKind kind, Buffer *out, size_t *last) {
    if (kind == FOLD_SLOTS) {
        fold_block_by_slots(carried, block, out, last);
        return true;
    }
    Buffer value = {0};
    bool complete = true;
    for (Record kept; record_next(&carried, &kept) || record_next(&block, &kept);) {
        complete &= fold_key(&kept, &block, kind, &value);
        *last = out->size;
        if (kept.whole.size) buffer_add_slice(out, kept.whole);
        else record_add(out, kept.group_size, kept.key, kept.value);
    }
    free_spare(&value, out);
    return complete;
}

size_t add_counted_rows(Slice block, Slice separator, Slice line_end, Buffer *out) {
    size_t rows = 0;
    for (Record record; record_next(&block, &record);) {
        const Operand count = read_operand(record.value);
        if (count.type != INTEGER) continue;
        buffer_add_slice(out, count.rest);
        buffer_add_slice(out, separator);
        if (line_end.size) buffer_add_number(out, count.bits, 1);
        else add_packed_integer(out, (int64_t)count.bits);
        buffer_add_slice(out, line_end);
        rows++;
    }
    return rows;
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

void keep_repeated(Slice block, Record *last, bool *is_kept, Buffer *out) {
    for (Record record; record_next(&block, &record); *last = record) {
        const bool repeats = last->whole.size && slice_equal(last->key, record.key);
        if (repeats && !*is_kept) buffer_add_slice(out, last->whole);
        if (repeats) buffer_add_slice(out, record.whole);
        *is_kept = repeats;
    }
}

void key_by_number(Slice block, Buffer *out) {
    uint8_t key[1 + NUMBER_SIZE] = {TAG_OPAQUE};
    for (Record record; record_next(&block, &record) && record.value.size >= NUMBER_SIZE;) {
        memcpy(key + 1, record.value.data, NUMBER_SIZE);
        record_add(out, 0, (Slice){key, sizeof key}, slice_from(record.value, NUMBER_SIZE));
    }
}
