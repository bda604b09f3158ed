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
    else if (code >= PACK_INT8 && size < 8 && value.data[2] >> 7) operand.bits |= UINT64_MAX << 8 * size;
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
        if (!slice_equal(record_group(&record), *group)) *group = record_group(&record), *taken = 0;
        if (*taken < limit) buffer_add_slice(out, record.whole), ++*taken;
    }
}

/* Takes the leading records of `rest` that are of this group and side. */
static Slice take_side(Slice *rest, Slice group, uint8_t side) {
    Slice taken = {rest->data, 0}, ahead = *rest;
    for (Record record; record_next(&ahead, &record) && record.key.size &&
                        record.key.data[record.key.size - 1] == side &&
                        slice_equal(record_group(&record), group);)
        taken.size += record.whole.size;
    *rest = slice_from(*rest, taken.size);
    return taken;
}

static void write_lines(Slice records, Slice end, Buffer *out, size_t *lines) {
    for (Record record; record_next(&records, &record); ++*lines) {
        buffer_add_slice(out, record.value);
        buffer_add_slice(out, end);
    }
}

/* False if it paused. `place` holds how much of each side is done. */
static bool write_pairs(Slice lefts, Slice rights, size_t size, JoinPlace *place, Buffer *out,
                        size_t *lines) {
    Record left, right;
    for (lefts = slice_from(lefts, MIN(place->left, lefts.size)); record_next(&lefts, &left);) {
        Slice rest = slice_from(rights, MIN(place->right, rights.size));
        for (; record_next(&rest, &right); place->right += right.whole.size, ++*lines) {
            if (out->size >= size) return false;
            buffer_add_slice(out, left.value);
            buffer_add_slice(out, right.value);
        }
        place->left += left.whole.size;
        place->right = 0;
    }
    return true;
}

size_t join_block(Slice block, const JoinRules *rules, JoinPlace *place, Buffer *out) {
    size_t lines = 0;
    Slice rest = slice_from(block, MIN(place->group, block.size));
    while (out->size < rules->size) {
        Record first;
        Slice start = rest, ahead = rest;
        Slice group = record_next(&ahead, &first) ? record_group(&first) : (Slice){rest.data, 0};
        Slice rights = take_side(&rest, group, SIDE_RIGHT);
        Slice lefts = take_side(&rest, group, SIDE_LEFT);
        Slice alone = take_side(&rest, group, SIDE_RIGHT_ALONE);
        if (rest.size == start.size) {
            place->group = block.size;
            break;
        }
        if (!rights.size || !lefts.size) {
            if (rules->unmatched_end.size) write_lines(lefts, rules->unmatched_end, out, &lines);
            write_lines(alone, (Slice){block.data, 0}, out, &lines);
        } else if (rules->write_matches &&
                   !write_pairs(lefts, rights, rules->size, place, out, &lines)) {
            break;
        }
        *place = (JoinPlace){.group = block.size - rest.size};
    }
    return lines;
}

static inline Slice unspelled(const Record *record) {
    Slice group = record_group(record);
    if (group.size) group.size -= MIN(group.size, 1u + group.data[group.size - 1]);
    return group;
}

void keep_respelled(Slice block, Buffer *out) {
    Record before = {0}, record;
    size_t start = 0; /* in `out`, of the records of this value */
    bool wanted = true;
    for (; record_next(&block, &record); before = record) {
        if (before.key.data) {
            if (slice_equal(before.key, record.key)) continue;
            if (slice_equal(unspelled(&before), unspelled(&record))) {
                wanted |= !slice_equal(record_group(&before), record_group(&record));
            } else {
                start = out->size = wanted ? out->size : start;
                wanted = false;
            }
        }
        record_add(out, record.group_size, record.key, (Slice){record.key.data, 0});
    }
}
