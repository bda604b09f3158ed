#include "join.h"

#include "key.h"

static void write_lines(Slice records, Slice end, Buffer *out, size_t *lines) {
    for (Record record; record_next(&records, &record); ++*lines) {
        buffer_add_slice(out, record.value);
        buffer_add_slice(out, end);
    }
}

/* The cross product, from the cursor on. False if it paused at `size` bytes of output. */
static bool write_pairs(Slice lefts, Slice rights, size_t size, JoinCursor *cursor, Buffer *out,
                        size_t *lines) {
    slice_skip(&lefts, MIN(cursor->left, lefts.size));
    for (Record left; record_next(&lefts, &left);) {
        Slice rest = slice_from(rights, MIN(cursor->right, rights.size));
        for (Record right; record_next(&rest, &right); ++*lines) {
            if (out->size >= size) return false;
            buffer_add_slice(out, left.value);
            buffer_add_slice(out, right.value);
            cursor->right += right.whole.size;
        }
        cursor->left += left.whole.size;
        cursor->right = 0;
    }
    return true;
}

/* False if it paused. */
static bool write_group(const Cogroup *group, const JoinOptions *options, JoinCursor *cursor,
                        Buffer *out, size_t *lines) {
    Slice lefts = cogroup_side(group, SIDE_LEFT), rights = cogroup_side(group, SIDE_RIGHT);
    if (lefts.size && rights.size) {
        if (options->write_matched) write_lines(lefts, options->lone_end, out, lines);
        if (!options->write_pairs) return true;
        return write_pairs(lefts, rights, options->size, cursor, out, lines);
    }
    if (options->write_unmatched) write_lines(lefts, options->lone_end, out, lines);
    Slice alone = cogroup_side(group, SIDE_RIGHT_ALONE);
    write_lines(alone, (Slice){alone.data, 0}, out, lines);
    return true;
}

size_t join_block(Slice block, const JoinOptions *options, JoinCursor *cursor, Buffer *out) {
    size_t lines = 0;
    Slice rest = slice_from(block, MIN(cursor->group, block.size));
    while (out->size < options->size) {
        Cogroup group;
        if (!cogroup_next(&rest, &group)) {
            cursor->group = block.size;
            break;
        }
        if (!write_group(&group, options, cursor, out, &lines)) break;
        *cursor = (JoinCursor){.group = block.size - rest.size};
    }
    return lines;
}

size_t join_as_of(Slice *block, Record *latest, const JoinOptions *options, Buffer *out) {
    size_t lines = 0;
    for (Record record; out->size < options->size && record_next(block, &record);) {
        if (record_side(&record) == SIDE_RIGHT) {
            *latest = record;
            continue;
        }
        const bool is_matched = latest->whole.size && record.key.size > record.group_size &&
                                !tag_is_void(record.key.data[record.group_size]) &&
                                slice_equal(record_group(latest), record_group(&record));
        if (!is_matched && !options->write_unmatched) continue;
        buffer_add_slice(out, record.value);
        buffer_add_slice(out, is_matched ? latest->value : options->lone_end);
        lines++;
    }
    return lines;
}

static inline Slice group_without_spellings(const Record *record) {
    Slice group = record_group(record);
    if (group.size) group.size -= MIN(group.size, 1u + group.data[group.size - 1]);
    return group;
}

void keep_respelled(Slice block, Buffer *out) {
    Record previous = {0}, record;
    size_t start = 0;   /* in `out`, of the records of this value */
    unsigned sides = 0; /* a bit for each side seen in this group */
    bool keep = true;
    for (; record_next(&block, &record); previous = record) {
        const Slice group = record_group(&record);
        if (previous.key.data && !slice_equal(record_group(&previous), group)) {
            const bool is_respelled =
                slice_equal(group_without_spellings(&previous), group_without_spellings(&record));
            if (!is_respelled && !keep) out->size = start;
            if (!is_respelled) start = out->size;
            keep = is_respelled;
            sides = 0;
        }
        const uint8_t side = record_side(&record);
        if (sides >> side % 8 & 1) continue;
        sides |= 1u << side % 8;
        record_add(out, group.size, group, (Slice){&side, 1});
    }
}
