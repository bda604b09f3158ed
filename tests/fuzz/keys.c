/* The encodings of two cells, which a line end parts, must order as their values do. */
#include "key.h"
#include "target.h"

static int sign(long double value) { return (value > 0) - (value < 0); }

/* False if either cell is left to Python. */
static bool compare_encoded(const Slice cells[2], FieldType type, unsigned flags, int *order) {
    Buffer keys[2] = {{0}};
    bool both = encode_cell(&keys[0], cells[0], type, flags, '.') &&
                encode_cell(&keys[1], cells[1], type, flags, '.');
    if (both) {
        Slice a = buffer_slice(&keys[0]), b = buffer_slice(&keys[1]);
        *order = sign(slice_compare(a, b));
        assert(!*order || shared_size(a, b, 0) < LESSER(a.size, b.size)); /* neither is a prefix */
        both = !tag_is_missing(a.data[0]) && !tag_is_missing(b.data[0]);
    }
    buffer_free(&keys[0]), buffer_free(&keys[1]);
    return both;
}

static long double as_real(Slice cell) {
    Buffer text = {0};
    buffer_add_slice(&text, cell);
    buffer_add_byte(&text, 0);
    long double value = strtold((const char *)text.data, NULL);
    buffer_free(&text);
    return value;
}

static void check_short_integer(Slice data, Slice cell, unsigned flags) {
    ShortInteger number;
    if (!parse_short_integer(&(Table){.data = data}, cell, &number)) return;
    Buffer quick = {0}, general = {0};
    encode_short_integer(&quick, number, flags);
    assert(encode_cell(&general, cell, AS_NUMBER, flags, '.'));
    assert(slice_equal(buffer_slice(&quick), buffer_slice(&general)));
    buffer_free(&quick), buffer_free(&general);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *middle = size ? memchr(data, '\n', size) : NULL;
    if (!middle) return 0;
    const Slice whole = {data, size};
    const Slice cells[2] = {{data, (size_t)(middle - data)}, slice_from(whole, (size_t)(middle - data) + 1)};
    for (FieldType type = AS_NUMBER; type <= AS_BYTES; type++) {
        int up, down;
        compare_encoded(cells, type, UNTYPED | ANY_TEXT | FOLD_CASE, &up);
        if (!compare_encoded(cells, type, 0, &up)) continue;
        assert(compare_encoded(cells, type, DESCENDING, &down) && down == -up);
        if (type == AS_BYTES) assert(up == sign(slice_compare(cells[0], cells[1])));
        if (type == AS_TEXT) assert(up == sign(slice_compare(trim(cells[0]), trim(cells[1]))));
        if (type == AS_NUMBER) { /* rounding may tie two numbers, but never swaps them */
            int rounded = sign(as_real(cells[0]) - as_real(cells[1]));
            assert(!rounded || rounded == up);
        }
    }
    check_short_integer(whole, cells[0], 0);
    check_short_integer(whole, cells[0], DESCENDING);
    return 0;
}
