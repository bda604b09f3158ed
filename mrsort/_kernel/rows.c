#include "rows.h"

#include "record.h"

enum { CACHE_BITS = 8, MAX_CACHED_KEY = 48 };
enum { WARMUP_MISSES = 256 }; /* after which, the cache pays only with a hit for each miss */

/* A cell that was encoded earlier in these rows. Real columns repeat themselves. */
typedef struct {
    const uint8_t *sketch; /* identifies its field */
    Slice span;
    uint32_t hash;
    uint8_t cell_class, key_size, key[MAX_CACHED_KEY];
} CacheEntry;

typedef struct {
    Buffer key, spellings, value;
    Scratch scratch;
    size_t group_size;
    bool missing, bad;
    size_t misses, hits;
    CacheEntry cache[1 << CACHE_BITS];
} EncoderState;

/* `span` is a raw cell. Returns its class. */
static inline uint8_t encode_cached(const Rows *rows, Slice span, const CellReader *reader,
                                    uint8_t *sketch, EncoderState *state) {
    const size_t start = state->key.size;
    const bool use_cache = state->misses < WARMUP_MISSES + state->hits &&
                           reader->type < AS_BYTES && span.size <= MAX_CACHED_KEY &&
                           buffer_room(&state->key, MAX_CACHED_KEY);
    uint64_t hash = use_cache ? hash_text(span) : 0;
    CacheEntry *entry = &state->cache[hash >> (64 - CACHE_BITS)];
    if (use_cache && entry->hash == (uint32_t)(hash >> 24) && entry->sketch == sketch &&
        slice_equal(entry->span, span)) {
        memcpy(state->key.data + start, entry->key, MAX_CACHED_KEY);
        state->key.size += entry->key_size;
        state->hits++;
        return entry->cell_class;
    }
    state->misses += use_cache; /* a sum, to keep a branch out of the hot loop */
    Slice cell = rows_text(rows, span, &state->scratch.cell);
    uint8_t cell_class = encode_cell(&state->key, cell, reader, &state->scratch);
    if (use_cache && state->key.size - start <= MAX_CACHED_KEY) {
        entry->sketch = sketch;
        entry->span = span;
        entry->hash = (uint32_t)(hash >> 24);
        entry->cell_class = cell_class;
        entry->key_size = (uint8_t)(state->key.size - start);
        memcpy(entry->key, state->key.data + start, MAX_CACHED_KEY);
    }
    if (is_untyped(reader)) sketch_add(sketch, cell_class, hash_text(trim(cell)));
    return cell_class;
}

static inline void add_field(const Rows *rows, size_t row, const RecordShape *shape, size_t index,
                             EncodedRows *encoded, EncoderState *state) {
    const KeyField field = shape->fields[index];
    const CellReader *reader = field.reader;
    Slice span = rows_span(rows, rows_at(rows, row), field.mark, field.mark + 1);
    uint8_t *sketch = encoded->sketches + index * SKETCH_SIZE, cell_class = KIND_NUMBER;
    size_t start = state->key.size;
    ShortInteger small;
    if (takes_short_integers(reader) && parse_short_integer(rows, span, &small) &&
        !text_set_find(&reader->nulls, span)) {
        encode_short_integer(&state->key, small, reader->flags);
        uint64_t digits = get_word(span.data) & UINT64_MAX >> (64 - 8 * span.size);
        sketch_add(sketch, KIND_NUMBER, mix(digits));
    } else {
        cell_class = encode_cached(rows, span, reader, sketch, state);
    }
    encoded->classes[index * rows->count + row] = cell_class;
    if (state->key.size == start || reader->type == AS_WHOLE_KEY) return;
    uint8_t tag = state->key.data[start];
    if (tag_is_missing(tag)) {
        state->missing = true;
        state->bad |= reader->actions[cell_class] == ACTION_BAD;
    } else if (index < shape->spelled_fields && tag != TAG_TEXT && is_untyped(reader)) {
        Slice cell = trim(rows_text(rows, span, &state->scratch.cell));
        if (reader->flags & FOLD_CASE) cell = upper_case_form(cell, &state->scratch.first);
        encode_text(&state->spellings, cell, 0);
    }
}

static inline void build_key(const Rows *rows, size_t row, const RecordShape *shape,
                             EncodedRows *encoded, EncoderState *state) {
    state->key.size = state->group_size = 0;
    state->missing = state->bad = false;
    if (shape->flags & BARE_LAST && rows_at(rows, row)[ROW_CELLS] & ROW_IS_BARE) {
        buffer_add_byte(&state->key, TAG_BARE_ROW);
        state->group_size = shape->group_fields ? state->key.size : 0;
        return;
    }
    for (size_t done = 1; done <= shape->field_count; done++) {
        add_field(rows, row, shape, done - 1, encoded, state);
        /* Spellings wait for the end of the group or the key, so as not to outrank later fields. */
        size_t spelled = state->spellings.size;
        if (spelled && (done == shape->group_fields || done == shape->field_count)) {
            buffer_add_slice(&state->key, buffer_slice(&state->spellings));
            state->spellings.size = 0;
        }
        if (done != shape->group_fields) continue;
        if (shape->flags & MEASURE_SPELLINGS)
            buffer_add_byte(&state->key, spelled > 255 ? 0 : (uint8_t)spelled);
        state->group_size = state->key.size;
    }
    if (state->bad && shape->flags & BAD_DISTINCT)
        encode_integer(&state->key, (int64_t)(encoded->first_row + row), 0);
    if (shape->key_suffix.size) buffer_add_slice(&state->key, shape->key_suffix);
}

static void add_quoted(Buffer *value, Slice text) {
    buffer_add_byte(value, '"');
    for (size_t at = 0; at < text.size; at++) {
        if (text.data[at] == '"') buffer_add_byte(value, '"');
        buffer_add_byte(value, text.data[at]);
    }
    buffer_add_byte(value, '"');
}

static bool needs_quotes(const Rows *rows, Slice cell, const RecordShape *shape, Buffer *spare) {
    bool is_open = rows->quoting && peek(cell) == '"' && unquote(cell, spare).data == cell.data;
    return is_open || slice_holds(cell, shape->separator) || slice_holds(cell, '\n') ||
           slice_holds(cell, '\r');
}

static inline Slice build_value(const Rows *rows, const uint32_t *row, const RecordShape *shape,
                                EncoderState *state) {
    if (shape->flags & WHOLE_ROW) {
        size_t end = MIN(row[ROW_END], rows->data.size), start = MIN(row[ROW_MARKS], end);
        return (Slice){rows->data.data + start, end - start};
    }
    Buffer *value = &state->value;
    value->size = 0;
    buffer_add_slice(value, shape->value_prefix);
    for (size_t index = 0; index < shape->range_count; index++) {
        const CellRange range = shape->ranges[index];
        Slice text = rows_span(rows, row, range.from, range.to);
        if (range.from == range.to) text.size = 0;
        if (index) buffer_add_byte(value, shape->separator);
        if (shape->flags & REQUOTE && needs_quotes(rows, text, shape, &state->scratch.cell))
            add_quoted(value, text.data[0] == '"' ? unquote(text, &state->scratch.cell) : text);
        else buffer_add_slice(value, text);
        for (uint32_t cell = row[ROW_CELLS] & ~ROW_IS_BARE; cell <= range.last; cell++)
            if (cell > range.first) buffer_add_byte(value, shape->separator);
    }
    buffer_add_slice(value, shape->value_suffix);
    return buffer_slice(value);
}

void encode_rows(const Rows *rows, const RecordShape *shape, EncodedRows *encoded) {
    EncoderState state = {0};
    for (size_t row = 0; row < rows->count; row++) {
        build_key(rows, row, shape, encoded, &state);
        if (state.missing && shape->flags & SKIP_MISSING) {
            encoded->skipped++;
            continue;
        }
        Slice value = build_value(rows, rows_at(rows, row), shape, &state);
        record_add(encoded->records, state.group_size, buffer_slice(&state.key), value);
    }
    Buffer *used[] = {&state.key, &state.spellings, &state.value};
    encoded->records->failed |= scratch_free(&state.scratch);
    for (size_t i = 0; i < sizeof used / sizeof *used; i++) {
        encoded->records->failed |= used[i]->failed;
        buffer_free(used[i]);
    }
}
