#include "rows.h"

#include "record.h"

typedef struct {
    Buffer key, spellings, value, spare;
    size_t group_size, answers_used;
    bool missing, bad;
} Workings;

static inline void add_field(const Table *table, size_t row, const RecordShape *shape, size_t index,
                             Encoding *encoding, Workings *work) {
    const KeyField field = shape->fields[index];
    Slice cell = table_span(table, table_row(table, row), field.mark, field.mark + 1);
    size_t start = work->key.size;
    ShortInteger small;
    if (field.type == AS_NUMBER && parse_short_integer(table, cell, &small)) {
        encode_short_integer(&work->key, small, field.flags);
    } else if (cell = table_text(table, cell, &work->spare),
               !encode_cell(&work->key, cell, field.type, field.flags, (uint8_t)field.point)) {
        if (work->answers_used == encoding->answer_count) {
            buffer_add_word(&encoding->hard, (uint32_t)row);
            buffer_add_word(&encoding->hard, (uint32_t)index);
            return;
        }
        Slice answer = encoding->answers[work->answers_used++];
        if (answer.size) buffer_add_slice(&work->key, answer);
        else encode_missing(&work->key, field.flags), work->bad = true;
    }
    if (work->key.size == start) return;
    uint8_t tag = work->key.data[start];
    if (tag_is_missing(tag)) {
        work->missing = true;
    } else if (field.flags & UNTYPED) {
        KindsSeen *seen = &encoding->seen[index];
        if (tag != TAG_TEXT) {
            if (!seen->number_row) seen->number_row = (uint32_t)row + 1;
            if (field.flags & SPELLED) encode_text(&work->spellings, trim(cell), 0);
        } else if (!seen->text_row && !is_missing_marker(trim(cell))) {
            seen->text_row = (uint32_t)row + 1;
        }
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
        if (work->spellings.size && (done == shape->group_fields || done == shape->field_count)) {
            buffer_add_slice(&work->key, buffer_slice(&work->spellings));
            work->spellings.size = 0;
        }
        if (done == shape->group_fields) work->group_size = work->key.size;
    }
    if (work->bad && shape->flags & BAD_DISTINCT)
        encode_integer(&work->key, (int64_t)(encoding->first_row + row));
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

static inline Slice build_value(const Table *table, const uint32_t *row, const RecordShape *shape,
                                Workings *work) {
    if (shape->flags & WHOLE_ROW) {
        size_t end = LESSER(row[ROW_END], table->data.size), start = LESSER(row[ROW_MARKS], end);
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
        if (shape->flags & REQUOTE && (slice_holds(text, shape->separator) ||
                                       slice_holds(text, '\n') || slice_holds(text, '\r')))
            add_quoted(value, text.data[0] == '"' ? unquote(text, &work->spare) : text);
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
        if (encoding->hard.size || (work.missing && shape->flags & SKIP_MISSING)) continue;
        Slice value = build_value(table, table_row(table, row), shape, &work);
        record_add(encoding->records, work.group_size, buffer_slice(&work.key), value);
    }
    Buffer *used[] = {&work.key, &work.spellings, &work.value, &work.spare};
    for (size_t i = 0; i < sizeof used / sizeof *used; i++) {
        encoding->records->failed |= used[i]->failed;
        buffer_free(used[i]);
    }
}
