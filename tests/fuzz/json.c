/* JSON Lines and all that takes their cells, given any bytes; and packed rows, likewise. */
#include "arrow.h"
#include "convert.h"
#include "json.h"
#include "json_scan.h"
#include "target.h"

#define TEXT(text) {(const uint8_t *)text, sizeof text - 1}

static const Slice NAMES[] = {TEXT("a"), TEXT("a.0"), TEXT(""), TEXT("a.0.a"), TEXT("a.a")};
enum { COUNT = sizeof NAMES / sizeof *NAMES, MARKS = 2 + 2 * COUNT };

static JsonScan scanned(Slice lines) {
    JsonRequest request = {{0}, COUNT, .parents = 2, SIZE_MAX, SIZE_MAX / 2, true};
    assert(text_set_reserve(&request.names, COUNT));
    for (size_t at = 0; at < COUNT; at++) text_set_add(&request.names, NAMES[at], at + 1);
    JsonScan scan = {0};
    scan_json(lines, 0, &request, &scan);
    assert(scan.end == lines.size && scan.lines == slice_count(lines, '\n'));
    free(request.names.slots);
    buffer_free(&scan.unmatched);
    return scan;
}

static void check_well_formed(Slice lines) {
    JsonScan scan = scanned(lines);
    assert(!scan.faults.size);
    buffer_free(&scan.rows);
}

static void free_taken(Taken *taken) {
    buffer_free(&taken->bytes);
    buffer_free(&taken->bounds);
    buffer_free(&taken->validity);
}

static void take_cells(Slice lines) {
    JsonScan scan = scanned(lines);
    const size_t stride = ROW_MARKS + MARKS;
    const Dialect dialect = {.quote = '"', .has_nulls = true, .is_json = true};
    const size_t count = scan.rows.size / 4 / stride;
    const Cells cells = {.rows = {lines, (const void *)scan.rows.data, count, stride, dialect}};
    Buffer spare = {0};
    for (size_t mark = 2; mark < MARKS; mark += 2 + 2 * (lines.size % 8)) {
        cell_types(&cells, mark, &spare);
        for (Taking taking = TAKE_NULL; taking <= TAKE_ITEMS; taking++) {
            Taken column = {0}, members = {0};
            take_column(&cells, mark, taking, &column);
            if (taking == TAKE_ITEMS) check_well_formed(buffer_slice(&column.bytes));
            take_members(&cells, &(Member){mark, taking, TEXT(",\"a\":")}, 1, true, &members);
            free_taken(&column);
            free_taken(&members);
        }
    }
    buffer_free(&spare);
    buffer_free(&scan.rows);
    buffer_free(&scan.faults);
}

static void check_string(Slice text) {
    Buffer line = {0}, spare = {0};
    buffer_add_text(&line, "{\"a\":");
    add_json_string(&line, text);
    assert(slice_equal(json_string_text(slice_from(buffer_slice(&line), 5), &spare), text));
    buffer_add_text(&line, "}\n");
    check_well_formed(buffer_slice(&line));
    line.size = 5;
    if (add_json_value(&line, text, 1)) {
        buffer_add_text(&line, "}\n");
        check_well_formed(buffer_slice(&line));
    }
    json_string_text(text, &spare);
    buffer_free(&line);
    buffer_free(&spare);
}

static void unpack(Slice rows) {
    static const Node nodes[] = {
        {LAYOUT_STRUCT, .size = 9},     {LAYOUT_WORD, 2, .size = 1},
        {LAYOUT_LIST, 4, .size = 3},    {LAYOUT_STRUCT, .size = 2},
        {LAYOUT_BOOLEAN, .size = 1},    {LAYOUT_BYTES_VIEW, .size = 1},
        {LAYOUT_FIXED_LIST, 2, .size = 2}, {LAYOUT_FIXED_BYTES, 3, .size = 1},
        {LAYOUT_WORD, 8, .size = 1},
    };
    Unpacked arrays[9] = {{0}};
    unpack_rows(nodes, &rows, 1000, arrays);
    for (Unpacked *array = arrays; array < arrays + 9; array++) {
        buffer_free(&array->validity);
        buffer_free(&array->values);
        buffer_free(&array->offsets);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size) return 0;
    /* Seeded input is seldom JSON, so its bytes also pick pieces of that. */
    static const char *const pieces[] = {
        "{\"a\":", "[", "]", "}", ",", "1", "-0.5e1", "null", "\"\\ud83d\\ude00\"", "\"\\u00\"",
        ",\"\":", "}\n{\"a\":", "]}\n{\"a\":[", "NaN", "12345678901234567", " ",
    };
    uint8_t *exact = malloc(size + 1); /* so that a read past the end is caught */
    Buffer picked = {0};
    memcpy(exact, data, size);
    exact[size] = '\n';
    take_cells((Slice){exact, size + 1});
    for (size_t at = 0; at < MIN(size, 60u); at++)
        buffer_add_text(&picked, pieces[(data[at] + at * data[size - 1]) % 16]);
    buffer_add_text(&picked, "}\n");
    take_cells(buffer_slice(&picked));
    check_string((Slice){data, size});
    check_string((Slice){picked.data, MIN(picked.size, data[0] % 16u)});
    for (size_t at = 0; at < size; at++) exact[at + 1] = size % 2 ? data[at] % 5 : data[at];
    unpack((Slice){exact + 1, size});
    buffer_free(&picked);
    free(exact);
    return 0;
}
