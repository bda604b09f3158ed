#include "slots.h"

#include "key.h"

enum { MAX_SLOT_FRAME = 11 };

/* `limit` is as for put_slice. */
ALWAYS_INLINE void add_slot(Buffer *slots, const Slot *slot, const uint8_t *limit) {
    const Slice value = slot->value, key = slot->key;
    uint8_t *out = buffer_room(slots, MAX_SLOT_FRAME + value.size + key.size + COPY_SLACK);
    if (!out) return;
    *out = slot->kind;
    out = put_slice(write_bin_head(out + 1, value.size), value, limit);
    if (slot->kind >= SLOT_MIN) out = put_slice(write_bin_head(out, key.size), key, limit);
    slots->size = (size_t)(out - slots->data);
}

ALWAYS_INLINE Slot source_next(SlotSource *source, DecimalRoom *room) {
    const Record cell = series_next(&source->cells);
    const bool is_present = cell.key.size ? !tag_is_void(cell.key.data[0]) : cell.value.size > 0;
    Slot slot = {.value = cell.value, .key = {cell.key.data, 0}, .kind = source->kind};
    if (slot.kind == SLOT_COUNT) slot.value = small_decimal(is_present, 0, room);
    else if (slot.kind != SLOT_VERBATIM && !is_present) slot.value.size = 0;
    else if (slot.kind >= SLOT_MIN) slot.key = cell.key;
    return slot;
}

/* The slots follow the head of a short value, and move only if they turn out long. */
FLATTEN void add_zipped(Buffer *out, const Record *record, const Zip *zip) {
    enum { SHORT_BIN_HEAD = 2 };
    DecimalRoom room;
    record_add(out, record->group_size, record->key, (Slice){record->key.data, 0});
    const size_t start = out->size;
    add_slot(out, &(Slot){.value = record->value, .kind = SLOT_VERBATIM}, slice_end(zip->keyed));
    for (SlotSource *source = zip->sources; source < zip->sources + zip->count; source++) {
        const Slot slot = source_next(source, &room);
        add_slot(out, &slot, source->kind == SLOT_COUNT ? room.bytes + COPY_SLACK
                                                        : slice_end(source->cells.all));
    }
    const size_t size = out->size - start;
    if (!buffer_room(out, MAX_FRAME) || out->failed) return;
    uint8_t head[MAX_FRAME], *slots = out->data + start;
    if (size <= UINT8_MAX) {
        slots[-1] = (uint8_t)size;
        return;
    }
    const size_t more = (size_t)(write_bin_head(head, size) - head) - SHORT_BIN_HEAD;
    memmove(slots + more, slots, size);
    memcpy(slots - SHORT_BIN_HEAD, head, SHORT_BIN_HEAD + more);
    out->size += more;
}

void zip_slots(Zip zip, Buffer *out) {
    for (Record record; record_next(&zip.keyed, &record);) add_zipped(out, &record, &zip);
}

void extend_keys(Slice keyed, Series cells, uint16_t ordering, Buffer *out) {
    const uint8_t *limit = slice_end(keyed);
    for (Record record; record_next(&keyed, &record);) {
        const Slice cell = series_next(&cells).key;
        const size_t size = record.key.size + ORDERING_SIZE + cell.size;
        uint8_t *end = buffer_room(out, MAX_FRAME + size + COPY_SLACK);
        if (!end) return;
        end = put_slice(write_head(end, record.group_size, size), record.key, limit);
        end = put_slice(put_big_endian(end, ordering, ORDERING_SIZE), cell, slice_end(cells.all));
        out->size = (size_t)(write_bin_head(end, 0) - out->data);
    }
}

FLATTEN void unzip_slots(Slice block, bool only_groups, Record *last, Buffer *starts,
                         Buffer *series, size_t count) {
    for (Record record; record_next(&block, &record);) {
        if (only_groups && record.key.size > record.group_size) continue;
        const bool is_of_group =
            last->whole.size && slice_equal(record_group(last), record_group(&record));
        const bool is_of_key = is_of_group && slice_equal(last->key, record.key);
        buffer_add_byte(starts, is_of_key ? SAME_KEY : is_of_group ? NEW_KEY : NEW_GROUP);
        *last = record;
        Slot slot;
        for (size_t at = 0; at < count; at++)
            series_add(&series[at], slot_next(&record.value, &slot) ? slot.value : record.value);
    }
}

/* No cell's key begins another's, and most differ in their first two bytes. */
ALWAYS_INLINE bool is_below(Slice a, Slice b) {
    const size_t second = (a.size > 1) & (b.size > 1);
    const int lead = (a.data[0] - b.data[0]) * 256 + a.data[second] - b.data[second];
    return lead ? lead < 0 : slice_compare(a, b) < 0;
}

/* Whether the later slot takes the place of the earlier. A tie leaves the earlier. */
ALWAYS_INLINE bool replaces(const Slot *later, const Slot *earlier) {
    if (later->kind == SLOT_LAST) return later->value.size;
    if (later->kind == SLOT_FIRST) return later->value.size && !earlier->value.size;
    if (!later->key.size || !earlier->key.size) return later->key.size;
    return later->kind == SLOT_MIN ? is_below(later->key, earlier->key)
                                   : is_below(earlier->key, later->key);
}

/* The later slots are those of `zip` if there is one, and otherwise `next`. */
ALWAYS_INLINE void fold_slots(Slice kept, const Zip *zip, Slice next, Buffer *resized) {
    DecimalRoom room;
    const uint8_t *copied = kept.data;
    resized->size = 0;
    Slot own, other;
    if (zip) slot_next(&kept, &own);
    for (size_t at = 0; (!zip || at < zip->count) && slot_next(&kept, &own); at++) {
        if (zip) other = source_next(&zip->sources[at], &room);
        else if (!slot_next(&next, &other)) break;
        if (own.kind == SLOT_SUM || own.kind == SLOT_COUNT) {
            int64_t sum;
            if (add_small(own.value, other.value, &sum)) {
                put_le64((uint8_t *)own.value.data, (uint64_t)sum);
                continue;
            }
            other.value = calculate_any(ADD, own.value, other.value, &room);
        } else if (!replaces(&other, &own)) {
            continue;
        }
        if (other.value.size == own.value.size && other.key.size == own.key.size) {
            if (other.value.data != own.value.data)
                copy_slice((uint8_t *)own.value.data, other.value);
            if (other.key.size) copy_slice((uint8_t *)own.key.data, other.key);
            continue;
        }
        buffer_add(resized, copied, (size_t)(own.whole.data - copied));
        add_slot(resized, &other, other.value.data);
        copied = kept.data;
    }
    if (resized->size) buffer_add(resized, copied, (size_t)(slice_end(kept) - copied));
}

FLATTEN void fold_sources(Slice kept, const Zip *zip, Buffer *resized) {
    if (!zip) __builtin_unreachable(); /* which spares the loop its tests for that */
    fold_slots(kept, zip, (Slice){0}, resized);
}

FLATTEN void fold_block_by_slots(Slice carried, Slice block, Buffer *out, size_t *last) {
    Buffer resized = {0};
    Record first = {0}, record;
    size_t slots_size = 0; /* of the last record in `out`, which they end */
    while (!out->failed && (record_next(&carried, &record) || record_next(&block, &record))) {
        if (!first.whole.size || !slice_equal(first.key, record.key)) {
            *last = out->size;
            buffer_add_slice(out, record.whole);
            first = record;
            slots_size = record.value.size;
            continue;
        }
        const Slice kept = {out->data + out->size - slots_size, slots_size};
        fold_slots(kept, NULL, record.value, &resized);
        if (!resized.size) continue;
        out->size = *last;
        record_add(out, first.group_size, first.key, buffer_slice(&resized));
        slots_size = resized.size;
    }
    free_spare(&resized, out);
}
