#include "rows.h"

#include "fields.h"
#include "record.h"
#include "requote.h"

enum { MAX_BATCH = 256, MAX_PIECES = 4096 }; /* so that pieces stay in the nearest cache */

enum { MAX_ADDED = 32 }; /* bytes of a record, besides its frame, pieces, suffix and row */

/* A key is its row's piece of each part, end to end. A part is a field, or a field's spellings. */
typedef struct {
    FieldEncoder *fields;
    size_t *bounds; /* of each part in turn, `batch_size + 1` each */
    size_t batch_size, count;
    size_t group_spellings, group_count; /* the parts before the group's spellings, and its own */
    Buffer bytes;
} KeyParts;

static inline Pieces next_part(KeyParts *parts) {
    return (Pieces){&parts->bytes, parts->bounds + parts->count++ * (parts->batch_size + 1)};
}

/* Spellings wait for the end of the group or the key, so as not to outrank later fields. */
static void encode_parts(const RecordShape *shape, KeyParts *parts, FieldBatch *batch) {
    parts->count = parts->bytes.size = 0;
    for (size_t done = 1, spelled = 0; done <= shape->field_count; done++) {
        parts->fields[done - 1].encoded = next_part(parts);
        encode_fields(&parts->fields[done - 1], batch);
        if (done != shape->group_fields && done != shape->field_count) continue;
        if (done == shape->group_fields) parts->group_spellings = parts->count;
        for (; spelled < MIN(done, shape->spelled_fields); spelled++) {
            if (!is_untyped(parts->fields[spelled].reader)) continue;
            const size_t size = parts->bytes.size;
            encode_spellings(&parts->fields[spelled], batch, next_part(parts));
            if (parts->bytes.size == size) parts->count--;
        }
        if (done == shape->group_fields) parts->group_count = parts->count;
    }
}

/* False if a cell cannot be written. */
static bool add_projection(Buffer *value, const Rows *rows, size_t number, const RecordShape *shape,
                           Buffer *spare) {
    const uint32_t *row = rows_at(rows, number), *given = shape->given_bounds;
    bool is_written = true;
    if (shape->value_prefix.size) buffer_add_slice(value, shape->value_prefix);
    if (given) {
        const Slice upto = {shape->given.data, MIN(given[number + 1], shape->given.size)};
        buffer_add_slice(value, slice_from(upto, MIN(given[number], upto.size)));
    }
    for (size_t index = 0; index < shape->range_count; index++) {
        const CellRange range = shape->ranges[index];
        Slice text = rows_span(rows, row, range.from, range.to);
        if (range.from == range.to) text.size = 0;
        if (index) buffer_add_slice(value, shape->separator);
        if (shape->flags & REQUOTE)
            is_written &= add_requoted(value, text, &rows->dialect, &shape->dialect,
                                       shape->flags & QUOTE_STRAYS, spare);
        else buffer_add_slice(value, text);
        for (uint32_t cell = row[ROW_CELLS] & ~ROW_IS_BARE; cell <= range.last; cell++)
            if (cell > range.first) buffer_add_slice(value, shape->separator);
    }
    if (shape->value_suffix.size) buffer_add_slice(value, shape->value_suffix);
    return is_written;
}

/* The same for the rows of a batch from `at` on, if their cells are only copied. Returns the first
 * row that is short, which it leaves. */
static size_t add_plain_projections(Buffer *values, size_t *bounds, const FieldBatch *batch,
                                    size_t at, const RecordShape *shape) {
    const Rows rows = *batch->rows;
    const Slice prefix = shape->value_prefix, suffix = shape->value_suffix;
    const CellRange *ranges = shape->ranges, *last = ranges + shape->range_count;
    const uint8_t *limit = slice_end(rows.data);
    const uint32_t *row = rows_at(&rows, batch->first + at);
    for (; at < batch->count; bounds[++at] = values->size, row += rows.stride) {
        if (prefix.size) buffer_add_slice(values, prefix);
        for (const CellRange *range = ranges; range < last; range++) {
            const Slice text = rows_span(&rows, row, range->from, range->to);
            uint8_t *out = buffer_room(values, text.size + MAX_SEPARATOR + COPY_SLACK);
            const bool is_short = (row[ROW_CELLS] & ~ROW_IS_BARE) <= range->last;
            if (!out || is_short || range->from == range->to) {
                values->size = bounds[at];
                return at;
            }
            if (range > ranges) out = put_slice(out, shape->separator, shape->separator.data);
            values->size = (size_t)(put_slice(out, text, limit) - values->data);
        }
        if (suffix.size) buffer_add_slice(values, suffix);
    }
    return at;
}

/* It may read and write COPY_SLACK bytes past the last piece. */
ALWAYS_INLINE uint8_t *put_pieces(uint8_t *out, const uint8_t *bytes, const size_t *bounds,
                                  size_t count, size_t step) {
    for (; count--; bounds += step) {
        const Slice piece = {bytes + bounds[0], bounds[1] - bounds[0]};
        out = put_slice(out, piece, piece.data + COPY_SLACK);
    }
    return out;
}

/* The size of the spellings in a row's group, or 0 if that is over 255. */
static uint8_t spellings_size(const KeyParts *parts, size_t at) {
    size_t size = 0;
    for (size_t part = parts->group_spellings; part < parts->group_count; part++) {
        const size_t *bounds = parts->bounds + part * (parts->batch_size + 1) + at;
        size += bounds[1] - bounds[0];
    }
    return size > 255 ? 0 : (uint8_t)size;
}

static uint8_t *put_row_number(uint8_t *out, uint64_t number) {
    Buffer room = {out, 0, MAX_ADDED, .borrowed = true};
    encode_integer(&room, (int64_t)number, 0);
    return out + room.size;
}

/* Call it for rows in their order. */
static inline uint64_t row_number(EncodedRows *encoded, const Rows *rows, size_t row) {
    if (!encoded->skips_lines) return encoded->first_row + row;
    const size_t start = MIN(rows_at(rows, row)[ROW_MARKS], rows->data.size);
    const Slice passed = slice_from((Slice){rows->data.data, start}, MIN(encoded->counted, start));
    encoded->counted = start;
    return encoded->first_row += slice_count(passed, rows->dialect.line_end);
}

/* SplitMix64's finalizer. No two words give the same. */
static inline uint64_t scramble(uint64_t word) {
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    return word ^ word >> 31;
}

/* Adds a record for each row of the batch. `values` has their bounds, unless they are the rows. */
ALWAYS_INLINE void add_records(const RecordShape *shape, const KeyParts *parts,
                               const FieldBatch *batch, const size_t *values, bool is_plain_sort,
                               EncodedRows *encoded) {
    const Slice data = batch->rows->data, suffix = is_plain_sort ? (Slice){0} : shape->key_suffix;
    const size_t step = parts->batch_size + 1, stride = batch->rows->stride;
    const size_t part_count = parts->count, group_count = is_plain_sort ? 0 : parts->group_count;
    const uint32_t *row = rows_at(batch->rows, batch->first);
    const uint8_t *bytes = parts->bytes.data;
    const unsigned flags = shape->flags & (is_plain_sort ? BARE_LAST : ~0u);
    size_t room = parts->bytes.size + batch->count * (MAX_FRAME + MAX_ADDED + suffix.size);
    for (size_t at = 0; !values && at < batch->count; at++)
        room += whole_row(data, row + at * stride).size;
    uint8_t *out = buffer_room(encoded->records, room);
    if (!out) return;

    for (size_t at = 0; at < batch->count; at++, row += stride) {
        uint8_t *const key = out + SHORT_HEAD, *end = key, *group_end = key;
        const size_t *bounds = parts->bounds + at;
        const uint64_t number = flags & (BAD_DISTINCT | SHUFFLED | NUMBERED)
                                    ? row_number(encoded, batch->rows, batch->first + at)
                                    : 0;
        if (row[ROW_CELLS] & ROW_IS_BARE && flags & BARE_LAST) {
            *end++ = TAG_BARE_ROW;
            if (shape->group_fields) group_end = end;
        } else {
            if (flags & SKIP_MISSING && batch->row_flags[at]) {
                encoded->skipped++;
                continue;
            }
            if (group_count) {
                end = put_pieces(end, bytes, bounds, group_count, step);
                if (flags & MEASURE_SPELLINGS) *end++ = spellings_size(parts, at);
                group_end = end;
            }
            end = put_pieces(end, bytes, bounds + group_count * step, part_count - group_count,
                             step);
            if (flags & BAD_DISTINCT && batch->row_flags[at] & HAS_BAD)
                end = put_row_number(end, number);
            if (flags & BAD_APART) group_end = end;
            if (flags & SHUFFLED) {
                *end = TAG_OPAQUE;
                put_le64(end + 1, scramble(scramble(number + shape->seed) ^ shape->seed));
                end += 1 + NUMBER_SIZE;
            }
            for (size_t byte = 0; byte < suffix.size; byte++) *end++ = suffix.data[byte];
        }
        end = frame_key(key, (size_t)(end - key), (size_t)(group_end - key));
        const Slice value = values ? (Slice){bytes + values[at], values[at + 1] - values[at]}
                                   : whole_row(data, row);
        out = write_bin_head(end, value.size + (flags & NUMBERED ? NUMBER_SIZE : 0));
        if (flags & NUMBERED) out = put_big_endian(out, number, NUMBER_SIZE);
        out = put_slice(out, value, value.data + (values ? COPY_SLACK : 0));
    }
    encoded->records->size = (size_t)(out - encoded->records->data);
}

/* The commonest shape has a loop of its own, with no tests for the rest. */
static NO_INLINE void add_plain_records(const RecordShape *shape, const KeyParts *parts,
                                        const FieldBatch *batch, EncodedRows *encoded) {
    add_records(shape, parts, batch, NULL, true, encoded);
}

static void encode_batches(const RecordShape *shape, KeyParts *parts, FieldBatch *batch,
                           EncodedRows *encoded) {
    const Rows *rows = batch->rows;
    Buffer *bytes = &parts->bytes;
    size_t bounds[MAX_BATCH + 1], *values = shape->flags & WHOLE_ROW ? NULL : bounds;
    const bool is_plain_sort = (shape->flags | BARE_LAST) == (WHOLE_ROW | BARE_LAST) &&
                               !shape->group_fields && !shape->key_suffix.size;
    const bool only_copies = !(shape->flags & REQUOTE) && !shape->given_bounds &&
                             shape->separator.size <= MAX_SEPARATOR;
    for (; batch->first < rows->count; batch->first += batch->count) {
        batch->count = MIN(rows->count - batch->first, parts->batch_size);
        memset(batch->row_flags, 0, batch->count);
        encode_parts(shape, parts, batch);
        encoded->has_bad = batch->has_bad;
        bounds[0] = bytes->size;
        for (size_t at = 0; values && at < batch->count; values[++at] = bytes->size) {
            if (only_copies) at = add_plain_projections(bytes, values, batch, at, shape);
            if (at == batch->count) break;
            const bool is_written =
                add_projection(bytes, rows, batch->first + at, shape, &batch->scratch.cell);
            const bool is_skipped = shape->flags & SKIP_MISSING && batch->row_flags[at];
            if (!is_written && !is_skipped && !encoded->unwritable)
                encoded->unwritable = batch->first + at + 1;
        }
        if (!buffer_room(bytes, COPY_SLACK) || bytes->failed) return;
        if (is_plain_sort) add_plain_records(shape, parts, batch, encoded);
        else add_records(shape, parts, batch, values, false, encoded);
    }
}

void encode_rows(const Rows *rows, const RecordShape *shape, EncodedRows *encoded) {
    uint8_t row_flags[MAX_BATCH];
    encoded->counted = rows->count ? rows->words[ROW_MARKS] : 0;
    FieldBatch batch = {.rows = rows, .row_flags = row_flags};
    const size_t max_parts = 2 * shape->field_count + 1;
    KeyParts parts = {.batch_size = MIN(1 + MAX_PIECES / max_parts, MAX_BATCH)};
    parts.fields = malloc(max_parts * sizeof *parts.fields);
    parts.bounds = malloc(max_parts * (parts.batch_size + 1) * sizeof *parts.bounds);
    parts.bytes.failed = !parts.fields || !parts.bounds;
    for (size_t at = 0; parts.fields && at < shape->field_count; at++)
        parts.fields[at] = (FieldEncoder){
            .mark = shape->fields[at].mark,
            .reader = shape->fields[at].reader,
            .classes = encoded->classes + at * rows->count,
            .sketch = encoded->sketches + at * SKETCH_SIZE,
            .skips_bare = shape->flags & BARE_LAST,
        };
    if (!parts.bytes.failed) encode_batches(shape, &parts, &batch, encoded);
    encoded->records->failed |= scratch_free(&batch.scratch);
    free_spare(&parts.bytes, encoded->records);
    free(parts.fields);
    free(parts.bounds);
}
