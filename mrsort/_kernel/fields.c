#include "fields.h"

#include "plain.h"

enum { WARMUP = 256 }; /* misses, after which the cache pays only with a hit for each */
enum { PLAIN_ROOM = 4096 };

/* `span` is a raw cell. Returns its class. */
static inline uint8_t encode_cached(FieldEncoder *field, FieldBatch *batch, Slice span) {
    const CellReader *reader = field->reader;
    Buffer *key = field->encoded.bytes;
    const size_t start = key->size;
    const Dialect *dialect = &batch->rows->dialect;
    if (is_null(span, dialect)) {
        encode_missing(key, reader->flags);
        return KIND_MISSING;
    }
    const bool use_cache = field->misses < WARMUP + field->hits && reader->type < AS_BYTES &&
                           span.size <= MAX_CACHED_KEY && buffer_room(key, MAX_CACHED_KEY);
    uint64_t hash = use_cache ? hash_text(span) : 0;
    CacheEntry *entry = &batch->cache[hash >> (64 - CACHE_BITS)];
    if (use_cache && entry->hash == (uint32_t)(hash >> 24) && entry->field == field &&
        slice_equal(entry->span, span)) {
        memcpy(key->data + start, entry->key, MAX_CACHED_KEY);
        key->size += entry->key_size;
        field->hits++;
        return entry->cell_class;
    }
    field->misses += use_cache; /* a sum, to keep a branch out of the hot loop */
    Slice cell = rows_text(batch->rows, span, &batch->scratch.cell);
    const bool is_date = (reader->flags & (READ_DATES | READ_NUMBERS)) == READ_DATES;
    if (dialect->is_json && is_date && encode_far_date(key, cell, reader->flags))
        return KIND_YEAR_FIRST;
    uint8_t cell_class = encode_cell(key, cell, is_literal(span, dialect), reader, &batch->scratch);
    if (use_cache && key->size - start <= MAX_CACHED_KEY) {
        entry->field = field;
        entry->span = span;
        entry->hash = (uint32_t)(hash >> 24);
        entry->cell_class = cell_class;
        entry->key_size = (uint8_t)(key->size - start);
        memcpy(entry->key, key->data + start, MAX_CACHED_KEY);
    }
    if (is_untyped(reader)) sketch_add(field->sketch, cell_class, hash_text(trim(cell)));
    return cell_class;
}

ALWAYS_INLINE void encode_any(FieldEncoder *field, FieldBatch *batch, size_t at) {
    const uint32_t *row = rows_at(batch->rows, batch->first + at);
    const Buffer *key = field->encoded.bytes;
    const size_t start = key->size;
    if (field->skips_bare && row[ROW_CELLS] & ROW_IS_BARE) return;
    Slice span = rows_span(batch->rows, row, field->mark, field->mark + 1);
    uint8_t cell_class = field->classes[batch->first + at] = encode_cached(field, batch, span);
    if (key->size == start || field->reader->type == AS_WHOLE_KEY) return;
    if (!tag_is_missing(key->data[start])) return;
    const bool is_bad = field->reader->actions[cell_class] == ACTION_BAD;
    batch->row_flags[at] |= is_bad ? HAS_MISSING | HAS_BAD : HAS_MISSING;
    batch->has_bad |= is_bad;
}

/* Whether text with no digit might be a marker, such as NA, or an infinity. */
ALWAYS_INLINE bool may_be_reserved(Slice word) {
    const uint32_t start = (get_le32(word.data) | 0x20202020) & (uint32_t)low_bytes(word.size);
    /* No branch is taken on the first letter alone, since that cannot be predicted. */
#define IS(name) (start == get_le32((const uint8_t[4]){name}))
    return IS("na") | IS("n/a") | IS("nan") | IS("null") | IS("inf") | IS("infi") ||
           !is_letter(word.data[0]);
#undef IS
}

ALWAYS_INLINE bool may_be_marker(Slice text) {
    return (text.size <= 4) & ((lower_case(text.data[0]) == 'n') | (text.data[0] == '\\'));
}

typedef enum { SHORT_INTEGERS, INTEGERS, DECIMALS, WORDS, TEXT } PlainKind;

/* Returns the size of the field that it has put at `out`, or 0 if the cell is not of that kind. */
ALWAYS_INLINE size_t put_plain(PlainKind kind, uint8_t *out, Slice span, const CellReader *reader,
                               unsigned flags, bool literal, uint8_t *cell_class) {
    ShortInteger small;
    bool has_digit = false;
    *cell_class = kind < WORDS ? KIND_NUMBER : KIND_WORD;
    if (kind == SHORT_INTEGERS)
        return parse_short_integer(span, &small) ? put_short_integer(out, small, flags) : 0;
    if (kind == INTEGERS) return put_integer(out, span, flags);
    if (kind == DECIMALS) return put_decimal(out, span, literal, reader, cell_class);
    if (kind == WORDS && may_be_reserved(span)) return 0;
    if (kind == TEXT && reader->type == AS_VALUE && may_be_marker(span)) return 0;
    size_t size = put_ascii(out, span, flags, &has_digit);
    if (kind == TEXT || !has_digit) return size;
    *cell_class = KIND_WORD | WEAK;
    return is_digit(span.data[1]) ? size : 0; /* no amount or date begins with a lone letter */
}

/* Encodes rows from `at` on, and returns the first that is not plain. */
ALWAYS_INLINE size_t encode_while_plain(PlainKind kind, const FieldEncoder *field,
                                        const FieldBatch *batch, size_t at) {
    const CellReader *reader = field->reader;
    const Rows *rows = batch->rows;
    const size_t count = batch->count, stride = rows->stride;
    const unsigned flags = reader->flags;
    const uint32_t *marks = rows_at(rows, batch->first + at) + ROW_MARKS + field->mark;
    const uint8_t *data = rows->data.data;
    const size_t last_end = rows->data.size - MIN(rows->data.size, PLAIN_SLACK);
    uint8_t *classes = field->classes + batch->first, *bytes = field->encoded.bytes->data;
    uint8_t *sketch = field->skips_sketch ? NULL : field->sketch;
    size_t *bounds = field->encoded.bounds, filled = field->encoded.bytes->size;
    const size_t capacity = field->encoded.bytes->capacity;
    const Dialect dialect = rows->dialect;
    for (; at < count; at++, marks += stride) {
        const size_t start = marks[0], end = marks[1] - separator_size(&dialect);
        Slice span = {data + start, end - start};
        uint8_t cell_class;
        if (start >= end || end > last_end || filled + span.size + PLAIN_SLACK > capacity) break;
        if (dialect.blanks && !(span = without_blanks(span, &dialect)).size) break;
        if (kind >= WORDS && !is_own_text(span, &dialect)) {
            if (!dialect.is_json || span.size < 3 || slice_holds(span, '\\')) break;
            span = (Slice){span.data + 1, span.size - 2};
        }
        const size_t size =
            put_plain(kind, bytes + filled, span, reader, flags, dialect.is_json, &cell_class);
        if (!size) break;
        bounds[at + 1] = filled += size;
        classes[at] = cell_class;
        if (kind != TEXT && sketch)
            sketch_add(sketch, kind < WORDS ? KIND_NUMBER : KIND_WORD, hash_padded(span));
    }
    field->encoded.bytes->size = filled;
    return at;
}

typedef size_t PlainLoop(const FieldEncoder *field, const FieldBatch *batch, size_t at);

#define DEFINE_LOOP(name, kind)                                                          \
    static size_t name(const FieldEncoder *field, const FieldBatch *batch, size_t at) { \
        return encode_while_plain(kind, field, batch, at);                               \
    }

DEFINE_LOOP(short_integers, SHORT_INTEGERS)
DEFINE_LOOP(integers, INTEGERS)
DEFINE_LOOP(decimals, DECIMALS)
DEFINE_LOOP(words, WORDS)
DEFINE_LOOP(texts, TEXT)

/* The loops that may suit a column, the quickest first. */
static PlainLoop *const *plain_loops(const CellReader *reader) {
    static PlainLoop *const for_numbers[] = {short_integers, integers, decimals, NULL};
    static PlainLoop *const for_words[] = {words, NULL}, *const for_text[] = {texts, NULL};
    static PlainLoop *const none[] = {NULL};
    if (reader->nulls.slots || reader->format.step_count) return none;
    if (takes_short_integers(reader) && !(reader->flags & WORDS_FIRST)) return for_numbers;
    if (reader->flags & FOLD_CASE) return none;
    if (reader->type == AS_TEXT || reader->type == AS_BYTES) return for_text;
    if (reader->type == AS_VALUE && !(reader->flags & (READ_NUMBERS | READ_DATES | READ_TIMES)))
        return for_text;
    const bool takes_words = reader->actions[KIND_WORD] == ACTION_TEXT &&
                             reader->actions[KIND_WORD | WEAK] == ACTION_TEXT;
    return reader->type == AS_VALUE && is_untyped(reader) && takes_words ? for_words : none;
}

void encode_fields(FieldEncoder *field, FieldBatch *batch) {
    const Pieces encoded = field->encoded;
    PlainLoop *const *loops = plain_loops(field->reader), *loop = loops[field->loop];
    size_t misfits = 0;
    field->skips_sketch = !is_untyped(field->reader) ||
                            sketch_is_full(field->sketch, loop == words ? KIND_WORD : KIND_NUMBER);
    encoded.bounds[0] = encoded.bytes->size;
    for (size_t at = 0; at < batch->count; at++) {
        if (loop && buffer_room(encoded.bytes, PLAIN_ROOM)) at = loop(field, batch, at);
        if (at == batch->count) break;
        encode_any(field, batch, at);
        encoded.bounds[at + 1] = encoded.bytes->size;
        /* Missing cells are quick in any loop, and no other loop would take them. */
        misfits += field->classes[batch->first + at] >= KIND_WORD;
    }
    const size_t share = loop && loops[field->loop + 1] ? 8 : 2;
    if (loop && misfits > batch->count / share) field->loop++;
}

void encode_spellings(const FieldEncoder *field, FieldBatch *batch, Pieces spellings) {
    const Rows *rows = batch->rows;
    const size_t *bounds = field->encoded.bounds;
    spellings.bounds[0] = spellings.bytes->size;
    for (size_t at = 0; at < batch->count; spellings.bounds[++at] = spellings.bytes->size) {
        if (bounds[at] == bounds[at + 1]) continue;
        const uint8_t tag = field->encoded.bytes->data[bounds[at]];
        if (tag == TAG_TEXT || tag_is_missing(tag)) continue;
        Slice cell = cell_span(rows, batch->first + at, field->mark);
        const bool folds = field->reader->flags & FOLD_CASE;
        uint8_t *out = buffer_room(spellings.bytes, cell.size + PLAIN_SLACK);
        bool has_digit;
        size_t size = 0;
        if (out && !folds && rows_have_slack(rows, cell, PLAIN_SLACK) &&
            is_own_text(cell, &rows->dialect))
            spellings.bytes->size += size = put_ascii(out, cell, 0, &has_digit);
        if (size) continue;
        cell = trim(rows_text(rows, cell, &batch->scratch.cell));
        Slice spelling = folds ? upper_case_form(cell, &batch->scratch.first) : cell;
        encode_text(spellings.bytes, spelling, 0);
    }
}
