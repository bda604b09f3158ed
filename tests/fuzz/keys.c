/* The encodings of two cells, which a line end separates, must order as their values do. */
#include "readers.h"
#include "record.h"
#include "rows.h"

static int sign(long double value) { return (value > 0) - (value < 0); }

static void encode(Buffer *key, Slice cell, const CellReader *reader) {
    Scratch scratch = {0};
    encode_cell(key, cell, false, reader, &scratch);
    assert(!scratch_free(&scratch));
}

/* Numbers and the infinities are one kind. The others keep their order in both directions. */
static uint8_t kind_of_tag(uint8_t tag) {
    return (tag >= TAG_LOWEST && tag < TAG_DATE) || tag == TAG_HIGHEST ? TAG_ZERO : tag;
}

/* False unless both cells are values of one kind. */
static bool compare_encoded(const Slice cells[2], const CellReader *reader, int *order) {
    Buffer keys[2] = {{0}};
    encode(&keys[0], cells[0], reader);
    encode(&keys[1], cells[1], reader);
    Slice a = buffer_slice(&keys[0]), b = buffer_slice(&keys[1]);
    *order = sign(slice_compare(a, b));
    assert(!*order || shared_size(a, b, 0) < MIN(a.size, b.size)); /* neither is a prefix */
    bool alike = !tag_is_missing(a.data[0]) && kind_of_tag(a.data[0]) == kind_of_tag(b.data[0]);
    buffer_free(&keys[0]);
    buffer_free(&keys[1]);
    return alike;
}

static long double as_real(Slice cell) {
    Buffer text = {0};
    buffer_add_slice(&text, cell);
    buffer_add_byte(&text, 0);
    long double value = strtold((const char *)text.data, NULL);
    buffer_free(&text);
    return value;
}

/* In a column, a plain cell takes a short cut, which must give the same field and class. */
static void check_in_column(Slice cell, CellReader reader) {
    enum { ROWS = 3 }; /* the first makes room for the others */
    Buffer data = {0}, general = {0}, records = {0};
    buffer_add_slice(&data, cell);
    for (size_t at = 0; at < 64; at++) buffer_add_byte(&data, (uint8_t)"7.a\xff"[cell.size % 4]);
    uint32_t words[ROWS][ROW_MARKS + 2] = {{0}};
    for (size_t row = 0; row < ROWS; row++) words[row][ROW_MARKS + 1] = (uint32_t)cell.size + 1;
    const Rows rows = {buffer_slice(&data), words[0], ROWS, ROW_MARKS + 2, {0}};
    const RecordShape shape = {&(KeyField){0, &reader}, 1, .flags = WHOLE_ROW};
    uint8_t classes[ROWS], sketch[SKETCH_SIZE] = {0};
    encode_rows(&rows, &shape, &(EncodedRows){0, &records, classes, .sketches = sketch});
    Scratch scratch = {0};
    const uint8_t cell_class = encode_cell(&general, cell, false, &reader, &scratch);
    Slice block = buffer_slice(&records);
    for (size_t row = 0; row < ROWS; row++) {
        Record record;
        assert(record_next(&block, &record) && slice_equal(record.key, buffer_slice(&general)));
        assert(classes[row] == cell_class);
    }
    assert(!scratch_free(&scratch));
    buffer_free(&data);
    buffer_free(&general);
    buffer_free(&records);
}

static void check_order(const Slice cells[2], CellReader reader) {
    int up, down;
    Number number;
    if (!compare_encoded(cells, &reader, &up)) return;
    if (reader.type == AS_BYTES && !reader.flags)
        assert(up == sign(slice_compare(cells[0], cells[1])));
    if (reader.type == AS_TEXT && !reader.flags)
        assert(up == sign(slice_compare(trim(cells[0]), trim(cells[1]))));
    if (reader.flags == READ_NUMBERS && reader.actions[KIND_NUMBER | FITS_POINT] == ACTION_VALUE &&
        parse_number(cells[0], &number) && parse_number(cells[1], &number)) {
        int rounded = sign(as_real(cells[0]) - as_real(cells[1]));
        assert(!rounded || rounded == up); /* rounding may tie two numbers, but never swaps them */
    }
    reader.flags |= DESCENDING;
    assert(compare_encoded(cells, &reader, &down) && down == -up);
}

/* The order in which the kinds are tried must play no part. */
static void check_kinds_are_apart(Slice cell) {
    Amount amount;
    Moment moment;
    Buffer spare = {0};
    bool is_number = parse_amount(cell, &amount, &spare);
    assert(is_number + parse_date(cell, false, &moment) + parse_time(cell, &moment) <= 1);
    buffer_free(&spare);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const unsigned values[] = {
        UNTYPED, READ_NUMBERS, READ_DATES, READ_TIMES, READ_NUMBERS | READ_SIZES,
        READ_NUMBERS | READ_LEADING, READ_NUMBERS | READ_SIZES | READ_LEADING,
    };
    const uint8_t *middle = size ? memchr(data, '\n', size) : NULL;
    if (!middle) return 0;
    const Slice whole = {data, size};
    const unsigned direction = size % 2 ? DESCENDING : 0;
    const size_t first_size = (size_t)(middle - data);
    const Slice cells[2] = {{data, first_size}, slice_from(whole, first_size + 1)};
    for (size_t at = 0; at < sizeof values / sizeof *values; at++) {
        check_order(cells, reader_of(AS_VALUE, values[at], (unsigned)(size % ORDER_COUNT)));
        check_in_column(cells[0], reader_of(AS_VALUE, values[at] | direction, size % 3 == 0));
    }
    check_in_column(cells[0], reader_of(AS_VALUE, UNTYPED | WORDS_FIRST | direction, 0));
    check_in_column(cells[0], reader_of(size % 3 ? AS_TEXT : AS_BYTES, direction, 0));
    for (FieldType type = AS_TEXT; type <= AS_BYTES; type++) {
        CellReader reader = reader_of(type, size % 2 ? FOLD_CASE : 0, 0);
        assert(text_set_reserve(&reader.listed, type == AS_LISTED ? 2 : 0));
        for (size_t at = 0; type == AS_LISTED && at < 2; at++)
            text_set_add(&reader.listed, cells[at], 1 + at);
        check_order(cells, reader);
        free(reader.listed.slots);
    }
    check_kinds_are_apart(cells[0]);
    return 0;
}
