#include "rows.h"

#include "record.h"

enum { RECENT_BITS = 8, MAX_RECENT_KEY = 48 };
enum { FIRST_MISSES = 256 }; /* after which, remembering pays only with a hit for each miss */

/* A cell that was encoded earlier in this table. Real columns repeat themselves. */
typedef struct {
    const uint8_t *sketch; /* which tells its field */
    Slice span;
    uint32_t hash;
    uint8_t cell_class, key_size, key[MAX_RECENT_KEY];
} Recent;

typedef struct {
    Buffer key, spellings, value;
    Scratch scratch;
    size_t group_size;
    bool missing, bad;
    size_t misses, hits;
    Recent recent[1 << RECENT_BITS];
} Workings;

/* `span` is a raw cell. Returns its class. */
static inline uint8_t encode_or_recall(const Table *table, Slice span, const CellReader *reader,
                                       uint8_t *sketch, Workings *work) {
    const size_t start = work->key.size;
    const bool may_recall = work->misses < FIRST_MISSES + work->hits &&
                            reader->type < AS_BYTES && span.size <= MAX_RECENT_KEY &&
                            buffer_room(&work->key, MAX_RECENT_KEY);
    uint64_t hash = may_recall ? hash_text(span) : 0;
    Recent *recent = &work->recent[hash >> (64 - RECENT_BITS)];
    if (may_recall && recent->hash == (uint32_t)(hash >> 24) && recent->sketch == sketch &&
        slice_equal(recent->span, span)) {
        memcpy(work->key.data + start, recent->key, MAX_RECENT_KEY);
        work->key.size += recent->key_size;
        work->hits++;
        return recent->cell_class;
    }
    work->misses += may_recall;
    Slice cell = table_text(table, span, &work->scratch.cell);
    uint8_t cell_class = encode_cell(&work->key, cell, reader, &work->scratch);
    if (may_recall && work->key.size - start <= MAX_RECENT_KEY) {
        recent->sketch = sketch, recent->span = span, recent->hash = (uint32_t)(hash >> 24);
        recent->cell_class = cell_class, recent->key_size = (uint8_t)(work->key.size - start);
        memcpy(recent->key, work->key.data + start, MAX_RECENT_KEY);
    }
    if (is_untyped(reader)) sketch_add(sketch, cell_class, hash_text(trim(cell)));
    return cell_class;
}

static inline void add_field(const Table *table, size_t row, const RecordShape *shape, size_t index,
                             Encoding *encoding, Workings *work) {
    const KeyField field = shape->fields[index];
    const CellReader *reader = field.reader;
    Slice span = table_span(table, table_row(table, row), field.mark, field.mark + 1);
    uint8_t *sketch = encoding->sketches + index * SKETCH_SIZE, cell_class = KIND_NUMBER;
    size_t start = work->key.size;
    ShortInteger small;
    if (takes_short_integers(reader) && parse_short_integer(table, span, &small) &&
        !words_find(&reader->nulls, span)) {
        encode_short_integer(&work->key, small, reader->flags);
        uint64_t digits = get_word(span.data) & UINT64_MAX >> (64 - 8 * span.size);
        sketch_add(sketch, KIND_NUMBER, mix(digits));
    } else {
        cell_class = encode_or_recall(table, span, reader, sketch, work);
    }
    encoding->classes[index * table->rows + row] = cell_class;
    if (work->key.size == start || reader->type == AS_WHOLE_KEY) return;
    uint8_t tag = work->key.data[start];
    if (tag_is_missing(tag)) {
        work->missing = true;
        work->bad |= reader->actions[cell_class] == ACTION_BAD;
    } else if (index < shape->spelled_fields && tag != TAG_TEXT && is_untyped(reader)) {
        Slice cell = trim(table_text(table, span, &work->scratch.cell));
        if (reader->flags & FOLD_CASE) cell = upper_case_form(cell, &work->scratch.first);
        encode_text(&work->spellings, cell, 0);
    }
}

static inline void build_key(const Table *table, size_t row, const RecordShape *shape,
                             Encoding *encoding, Workings *work) {
    work->key.size = work->group_size = 0;
    work->missing = work->bad = false;
    if (shape->flags & BARE_LAST && table_row(table, row)[ROW_CELLS] & ROW_IS_BARE) {
        buffer_add_byte(&work->key, TAG_BARE_ROW);
        work->group_size = shape->group_fields ? work->key.size : 0;
        return;
    }
    for (size_t done = 1; done <= shape->field_count; done++) {
        add_field(table, row, shape, done - 1, encoding, work);
        /* Spellings wait for the end of the group or the key, so as not to outrank later fields. */
        size_t spelled = work->spellings.size;
        if (spelled && (done == shape->group_fields || done == shape->field_count)) {
            buffer_add_slice(&work->key, buffer_slice(&work->spellings));
            work->spellings.size = 0;
        }
        if (done != shape->group_fields) continue;
        if (shape->flags & MEASURE_SPELLINGS)
            buffer_add_byte(&work->key, spelled > 255 ? 0 : (uint8_t)spelled);
        work->group_size = work->key.size;
    }
    if (work->bad && shape->flags & BAD_DISTINCT)
        encode_integer(&work->key, (int64_t)(encoding->first_row + row), 0);
    if (shape->key_suffix.size) buffer_add_slice(&work->key, shape->key_suffix);
}

static void add_quoted(Buffer *value, Slice text) {
    buffer_add_byte(value, '"');
    for (size_t at = 0; at < text.size; at++) {
        if (text.data[at] == '"') buffer_add_byte(value, '"');
        buffer_add_byte(value, text.data[at]);
    }
    buffer_add_byte(value, '"');
}

static bool needs_quotes(const Table *table, Slice cell, const RecordShape *shape, Buffer *spare) {
    bool is_open = table->quoting && peek(cell) == '"' && unquote(cell, spare).data == cell.data;
    return is_open || slice_holds(cell, shape->separator) || slice_holds(cell, '\n') ||
           slice_holds(cell, '\r');
}

static inline Slice build_value(const Table *table, const uint32_t *row, const RecordShape *shape,
                                Workings *work) {
    if (shape->flags & WHOLE_ROW) {
        size_t end = MIN(row[ROW_END], table->data.size), start = MIN(row[ROW_MARKS], end);
        return (Slice){table->data.data + start, end - start};
    }
    Buffer *value = &work->value;
    value->size = 0;
    buffer_add_slice(value, shape->value_prefix);
    for (size_t index = 0; index < shape->stretch_count; index++) {
        const Stretch stretch = shape->stretches[index];
        Slice text = table_span(table, row, stretch.from, stretch.to);
        if (stretch.from == stretch.to) text.size = 0;
        if (index) buffer_add_byte(value, shape->separator);
        if (shape->flags & REQUOTE && needs_quotes(table, text, shape, &work->scratch.cell))
            add_quoted(value, text.data[0] == '"' ? unquote(text, &work->scratch.cell) : text);
        else buffer_add_slice(value, text);
        for (uint32_t cell = row[ROW_CELLS] & ~ROW_IS_BARE; cell <= stretch.last; cell++)
            if (cell > stretch.first) buffer_add_byte(value, shape->separator);
    }
    buffer_add_slice(value, shape->value_suffix);
    return buffer_slice(value);
}

void encode_rows(const Table *table, const RecordShape *shape, Encoding *encoding) {
    Workings work = {0};
    for (size_t row = 0; row < table->rows; row++) {
        build_key(table, row, shape, encoding, &work);
        if (work.missing && shape->flags & SKIP_MISSING) {
            encoding->skipped++;
            continue;
        }
        Slice value = build_value(table, table_row(table, row), shape, &work);
        record_add(encoding->records, work.group_size, buffer_slice(&work.key), value);
    }
    Buffer *used[] = {&work.key, &work.spellings, &work.value};
    encoding->records->failed |= scratch_free(&work.scratch);
    for (size_t i = 0; i < sizeof used / sizeof *used; i++) {
        encoding->records->failed |= used[i]->failed;
        buffer_free(used[i]);
    }
}
