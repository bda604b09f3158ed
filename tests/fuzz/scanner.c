/* Every vector path against the portable one, and against a scan that goes byte by byte.
 * The first byte chooses the dialect. */
#include "column.h"
#include "readers.h"
#include "rows.h"

static BoundaryScan boundaries_bytewise(Slice data, Dialect dialect, QuoteState state) {
    BoundaryScan found = {.state = state};
    for (size_t at = 0; at < data.size; at++) {
        uint8_t byte = data.data[at];
        if (byte == dialect.line_end) found.lines++;
        if (byte == '"' && dialect.quoting && dialect.multiline &&
            found.state != IN_PLAIN_CELL) {
            found.state = found.state == IN_QUOTES ? AT_CELL_START : IN_QUOTES;
        } else if (found.state != IN_QUOTES) {
            if (byte == dialect.line_end) {
                found.rows_end = at + 1;
                found.row_lines = found.lines;
            }
            bool at_end = byte == dialect.line_end || byte == dialect.separator ||
                          byte == dialect.other_separator;
            found.state = at_end ? AT_CELL_START : IN_PLAIN_CELL;
        }
    }
    return found;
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
    const RecordShape shape = {fields, 2, 1, 1, none, ranges, 3, none, none, ';', choice & 63};
    uint8_t *keyed = calloc(2 * rows->count + 1, 1), *counted = malloc(rows->count + 1);
    uint8_t sketches[2 * SKETCH_SIZE] = {0}, sketch[SKETCH_SIZE] = {0};
    Buffer records = {0};
    encode_rows(rows, &shape, &(EncodedRows){0, &records, keyed, sketches, 0, false});
    const Column column = {*rows, 0, &untyped};
    assert(classify_column(&column, counted, sketch));
    if (!(shape.flags & BARE_LAST))
        assert(!memcmp(keyed, counted, rows->count) && !memcmp(sketch, sketches, SKETCH_SIZE));
    convert_cells(&column, counted);
    buffer_free(&records);
    free(keyed);
    free(counted);
}

/* Only whole blocks of 64 bytes are listed, so a row that is alone is found the other way. */
static void check_rows_alone(const Scanner *scanner, const Rows *rows, const ScanRequest *request) {
    for (size_t at = 0; at < rows->count; at++) {
        const uint32_t *row = rows_at(rows, at);
        Scan alone = {0};
        scanner->scan((Slice){rows->data.data, row[ROW_END]}, row[ROW_MARKS], request, &alone);
        Slice listed = {(const void *)row, 4 * rows->stride};
        assert(slice_equal(buffer_slice(&alone.rows), listed));
        buffer_free(&alone.rows);
        buffer_free(&alone.wide);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (!size) return 0;
    const unsigned choice = bytes[0];
    const Slice data = {bytes + 1, size - 1};
    const Dialect dialect = {',', choice & 32 ? '\t' : ',', choice & 64 ? '\r' : '\n', choice % 7,
                             choice % 11 > 2};
    const uint32_t marks[] = {0, 1, 3, 4, 6};
    const ScanRequest request = {
        dialect, marks, 2 + choice % 4, choice % 9 % 7, SIZE_MAX, choice % 13 ? SIZE_MAX : 500,
        choice % 5,
    };
    const QuoteState state = dialect.quoting && dialect.multiline ? choice % 3 : AT_CELL_START;
    const BoundaryScan expected = boundaries_bytewise(data, dialect, state);
    const Scanner *scanners;
    const size_t count = usable_scanners(&scanners);
    assert(count > 1);
    Scan portable = {0};
    scanners[0].scan(data, 0, &request, &portable);
    for (size_t at = 0; at < count; at++) {
        BoundaryScan found = scanners[at].scan_boundaries(data, dialect, state);
        assert(found.rows_end == expected.rows_end && found.state == expected.state);
        assert(found.lines == expected.lines && found.row_lines == expected.row_lines);
        Scan scan = {0};
        scanners[at].scan(data, 0, &request, &scan);
        assert(scan.end == portable.end && scan.lines == portable.lines);
        assert(scan.fault == portable.fault && scan.short_rows == portable.short_rows);
        assert(slice_equal(buffer_slice(&scan.rows), buffer_slice(&portable.rows)));
        buffer_free(&scan.rows);
        buffer_free(&scan.wide);
    }
    const size_t rows_end = boundaries_bytewise(data, dialect, AT_CELL_START).rows_end;
    assert(portable.fault || portable.end == rows_end);
    const size_t stride = ROW_MARKS + request.mark_count;
    const Rows rows = {data, (void *)portable.rows.data, portable.rows.size / 4 / stride, stride,
                         dialect.quoting};
    check_rows_alone(scanners, &rows, &request);
    if (request.mark_count > 3) read_cells(&rows, choice);
    buffer_free(&portable.rows);
    buffer_free(&portable.wide);
    return 0;
}
