/* Every vector path against the portable one, and against a scan that goes byte by byte.
 * The first three bytes choose the dialect and the rules. */
#include "bytewise.h"
#include "column.h"
#include "readers.h"
#include "requote.h"
#include "rows.h"

static Dialect dialect_of(unsigned choice) {
    static const char *const separators[] = {",", ",", ",", "\t", "::", ",:,", " ", ","};
    static const char *const comments[] = {"", "", "#", "-."};
    const Slice separator = slice_of(separators[choice % 8]);
    const bool blanks = separator.data[0] == ' ';
    return (Dialect){
        .separator = separator.data[0],
        .other_separator = blanks || choice % 8 == 7 ? '\t' : separator.data[0],
        .separator_rest = slice_from(separator, 1),
        .blanks = blanks,
        .max_cells = blanks ? choice / 8 % 2 * 3 : 0,
        .line_end = choice % 5 ? '\n' : '\r',
        .crlf = choice % 5 > 2,
        .quote = (uint8_t)"\0\"\"\"\"\"/"[choice % 7],
        .escape = choice % 11 < 4 ? '\\' : 0,
        .comment = slice_of(comments[choice % 13 % 4]),
        .multiline = choice % 17 > 4,
        .is_lines = choice % 14 == 0,
        .spaced_quotes = blanks ? SPACED_NEVER : choice % 3,
    };
}

static void free_scan(Scan *scan) {
    buffer_free(&scan->rows);
    buffer_free(&scan->wide);
    buffer_free(&scan->comments);
}

static void convert_cells(const Column *column, const uint8_t *expected_classes) {
    const size_t count = column->rows.count;
    const Converted out = {malloc(count + 1), malloc(count + 1), calloc(count + 1, 8),
                           calloc(count + 1, 4)};
    for (Conversion conversion = TO_INTEGER; conversion <= TO_MICROSECONDS; conversion++)
        assert(convert_column(column, conversion, &out) &&
               !memcmp(out.classes, expected_classes, count));
    Buffer spellings = {0};
    assert(format_numbers(column, &spellings) && spellings.size >= 2 * count);
    spellings.size = 0;
    format_timestamps(out.values, out.offsets, count, &spellings);
    assert(spellings.size >= count * sizeof "2020-07-13T10:55:39.123456");
    buffer_free(&spellings);
    free(out.classes);
    free(out.outcomes);
    free(out.values);
    free(out.offsets);
}

/* A cell has one class, whether it is read for a key, for type inference or for a job. */
static void read_cells(const Rows *rows, unsigned choice) {
    const CellReader untyped = reader_of(AS_VALUE, UNTYPED, choice % ORDER_COUNT);
    const CellReader bytes = reader_of(AS_BYTES, 0, 0);
    KeyField fields[] = {{0, &untyped}, {2, &bytes}};
    const CellRange ranges[] = {{2, 3, 3, 3}, {0, 0, 0, 0}, {0, 1, 0, 0}};
    const Slice none = {(const uint8_t *)"", 0};
    const RecordShape shape = {
        fields, 2, 1, 1, none, ranges, 3, none, none, slice_of(";"), rows->dialect,
        (choice & 127) | (choice & 128 ? SHUFFLED | NUMBERED : 0), choice, none, NULL,
    };
    uint8_t *keyed = calloc(2 * rows->count + 1, 1), *counted = malloc(rows->count + 1);
    uint8_t sketches[2 * SKETCH_SIZE] = {0}, sketch[SKETCH_SIZE] = {0};
    Buffer records = {0};
    encode_rows(rows, &shape, &(EncodedRows){0, &records, keyed, sketches, .skips_lines = true});
    const Column column = {*rows, 0, &untyped};
    assert(classify_column(&column, counted, sketch));
    if (!(shape.flags & BARE_LAST))
        assert(!memcmp(keyed, counted, rows->count) && !memcmp(sketch, sketches, SKETCH_SIZE));
    convert_cells(&column, counted);
    buffer_free(&records);
    free(keyed);
    free(counted);
}

/* A cell that is written for another separator reads back as the same text. */
static void check_requoting(const Rows *rows, const Scanner *scanner, unsigned choice) {
    Dialect to = rows->dialect;
    const Dialect other = dialect_of(choice);
    to.separator = other.separator;
    to.other_separator = other.other_separator;
    to.separator_rest = other.separator_rest;
    to.comment.size = to.max_cells = 0;
    to.multiline = true;
    if (to.is_lines || to.blanks != other.blanks) return; /* the options give both the same */
    if (to.spaced_quotes) return;
    const ScanRequest request = {to, (uint32_t[]){0, 1, 2}, 3, 0, SIZE_MAX, SIZE_MAX, .drop = 0};
    Buffer line = {0}, spare = {0}, other_spare = {0};
    for (size_t at = 0; at < rows->count; at++) {
        const Slice span = cell_span(rows, at, 0);
        line.size = 0;
        if (!add_requoted(&line, span, &rows->dialect, &to, span.size % 2, &spare)) {
            assert(!to.quote);
            continue;
        }
        buffer_add_byte(&line, to.separator);
        buffer_add(&line, to.separator_rest.data, to.separator_rest.size);
        buffer_add(&line, (uint8_t[]){'x', to.line_end}, 2);
        Scan scan = {0};
        scanner->scan(buffer_slice(&line), 0, &request, &scan);
        const Rows again = {buffer_slice(&line), (void *)scan.rows.data, 1, ROW_MARKS + 3, to};
        assert(scan.end == line.size && again.words[ROW_CELLS] == 2);
        assert(slice_equal(rows_text(&again, cell_span(&again, 0, 0), &other_spare),
                           rows_text(rows, span, &spare)));
        free_scan(&scan);
    }
    buffer_free(&line);
    buffer_free(&spare);
    buffer_free(&other_spare);
}

/* Each row has the cells that it has byte by byte, and each line that is left out is counted. */
static void check_rows(const Rows *rows, const ScanRequest *request, const Scan *scan) {
    const Dialect dialect = rows->dialect;
    size_t count = 0, left_out = 0, comments = 0;
    for (size_t at = 0; at < scan->end;) {
        const PlainRow plain = row_bytewise(rows->data, at, dialect, AT_ROW_START);
        const uint32_t *row = count < rows->count ? rows_at(rows, count) : NULL;
        assert(plain.end);
        if (plain.is_comment) {
            comments += plain.end - at;
        } else if (row && row[ROW_MARKS] == at) {
            assert(row[ROW_END] == plain.end && (row[ROW_CELLS] & ~ROW_IS_BARE) == plain.cells);
            const size_t cells = MIN(plain.cells, dialect.max_cells ? dialect.max_cells : SIZE_MAX);
            const uint32_t *marks = request->marks;
            for (size_t mark = 0; mark < request->mark_count && marks[mark] < cells; mark++)
                assert(row[ROW_MARKS + mark] == plain.starts[marks[mark]]);
            count++;
        } else {
            left_out++;
        }
        at = plain.end;
    }
    assert(count == rows->count && left_out == scan->dropped + scan->headers);
    assert(comments == scan->comments.size);
}

/* Only whole blocks of 64 bytes are listed, so a row that is alone is found the other way. */
static void check_rows_alone(const Scanner *scanner, const Rows *rows, const ScanRequest *request) {
    for (size_t at = 0; at < rows->count; at++) {
        const uint32_t *row = rows_at(rows, at);
        Scan alone = {0};
        scanner->scan((Slice){rows->data.data, row[ROW_END]}, row[ROW_MARKS], request, &alone);
        Slice listed = {(const void *)row, 4 * rows->stride};
        assert(slice_equal(buffer_slice(&alone.rows), listed));
        free_scan(&alone);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (size < 3) return 0;
    const unsigned choice = bytes[0], kind = (bytes[1] * 256u + bytes[2]) * 7919 + (unsigned)size;
    const Slice data = {bytes + 3, size - 3};
    const Dialect dialect = dialect_of(kind);
    const uint32_t marks[] = {0, 1, 3, 4, 6};
    const ScanRequest request = {
        dialect, marks, 2 + choice % 4, choice % 9 % 7, SIZE_MAX, choice % 13 ? SIZE_MAX : 500,
        choice % 5, slice_of("1,0"), choice % 2 * 2, choice % 7 ? 0 : 2,
    };
    LineState state = choice % 3;
    if (state == IN_QUOTES ? !(dialect.quote && dialect.multiline) : !dialect.escape)
        state = AT_ROW_START;
    const bool is_whole = data.size && data.data[data.size - 1] == dialect.line_end;
    const BoundaryScan expected = boundaries_bytewise(data, dialect, state);
    const Scanner *scanners;
    const size_t count = usable_scanners(&scanners);
    assert(count > 1);
    Scan portable = {0};
    scanners[0].scan(data, 0, &request, &portable);
    for (size_t at = 0; at < count; at++) {
        BoundaryScan found = scanners[at].scan_boundaries(data, dialect, state);
        assert(found.rows_end == expected.rows_end && (!is_whole || found.state == expected.state));
        assert(found.lines == expected.lines && found.row_lines == expected.row_lines);
        Scan scan = {0};
        scanners[at].scan(data, 0, &request, &scan);
        assert(scan.end == portable.end && scan.lines == portable.lines);
        assert(scan.fault == portable.fault && scan.short_rows == portable.short_rows);
        assert(slice_equal(buffer_slice(&scan.rows), buffer_slice(&portable.rows)));
        free_scan(&scan);
    }
    const size_t rows_end = boundaries_bytewise(data, dialect, AT_ROW_START).rows_end;
    assert(portable.fault || portable.end == rows_end);
    const size_t stride = ROW_MARKS + request.mark_count;
    const Rows rows = {data, (void *)portable.rows.data, portable.rows.size / 4 / stride, stride,
                       dialect};
    check_rows(&rows, &request, &portable);
    check_requoting(&rows, scanners, choice);
    check_rows_alone(scanners, &rows, &request);
    if (request.mark_count > 3) read_cells(&rows, choice);
    free_scan(&portable);
    return 0;
}
