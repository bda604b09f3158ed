/* The scanner turns 64 bytes into masks of separators, quotes and line ends. It takes short rows
 * from a list of their delimiters, and follows a long one through the masks themselves. */
#include "boundaries.h"
#include "delimiters.h"
#include "row_text.h"

enum { LONG_ROW = 400 }; /* from which a list costs more than the branches that it spares */

typedef struct {
    size_t end; /* past the line end, or 0 if the data ran out first */
    size_t separators, marks_found, inner_lines;
} RowExtent;

/* `quotes_end` is counted from `start`. */
ALWAYS_INLINE RowExtent find_row(Classifier *classify, Dialect dialect, Slice data, size_t start,
                                 size_t quotes_end, const ScanRequest *request, uint32_t *starts) {
    MaskReader reader = mask_reader(slice_from(data, start), AT_ROW_START);
    reader.quotes_end = quotes_end;
    RowExtent row = {.marks_found = 1};
    starts[0] = (uint32_t)start;
    for (size_t at = start; at < data.size && !row.end; at += 64) {
        Masks masks;
        uint64_t inside = read_masks(classify, at - start, dialect, &reader, &masks);
        uint64_t ends = masks.line_ends & ~inside, in_row = ~ends & (ends - 1);
        uint64_t separators = masks.separators & ~inside & in_row;
        size_t lowest = row.separators + 1; /* the cell that the lowest bit begins */
        row.separators += count_bits(separators);
        row.inner_lines += count_bits(masks.line_ends & in_row);
        while (row.marks_found < request->mark_count &&
               request->marks[row.marks_found] <= row.separators) {
            for (; lowest < request->marks[row.marks_found]; lowest++) separators &= separators - 1;
            starts[row.marks_found++] = (uint32_t)at + (uint32_t)__builtin_ctzll(separators) + 1;
        }
        if (ends) row.end = at + (size_t)__builtin_ctzll(ends) + 1;
    }
    return row;
}

/* The next row of the list, as `find_row` would give it. */
ALWAYS_INLINE RowExtent listed_row(const Delimiters *list, size_t number, size_t origin,
                                   const ScanRequest *request, uint32_t *starts) {
    const Tally start = list->row_starts[number], end = list->row_starts[number + 1];
    const uint16_t *cell_starts = list->cell_starts + tally_separators(start);
    RowExtent row = {origin + tally_bytes(end), tally_separators(end - start), 1,
                     tally_inner_lines(end - start)};
    starts[0] = (uint32_t)origin + tally_bytes(start);
    for (; row.marks_found < request->mark_count; row.marks_found++) {
        size_t cell = request->marks[row.marks_found];
        if (cell > row.separators) break;
        starts[row.marks_found] = (uint32_t)origin + cell_starts[cell - 1];
    }
    return row;
}

/* For a dialect in which only an escape can make a line end text. */
static NO_INLINE RowExtent follow_line(Slice data, size_t start, const ScanRequest *request,
                                       uint32_t *starts) {
    const Dialect *dialect = &request->dialect;
    const Slice rest = slice_from(data, start);
    Slice line = {rest.data, slice_find(rest, dialect->line_end)};
    while (line.size < rest.size && is_escaped(rest, line.size, dialect))
        line.size += 1 + slice_find(slice_from(rest, line.size + 1), dialect->line_end);
    data.size = MIN(start + line.size + 1, data.size);
    const RowExtent row =
        find_row(CLASSIFY_ANYWHERE, *dialect, data, start, SIZE_MAX, request, starts);
    if (row.end || line.size == rest.size) return row;
    /* The quote that was left open is text, and any after it come in pairs. */
    const size_t opening = check_quotes(line, *dialect).opening;
    return find_row(CLASSIFY_ANYWHERE, *dialect, data, start, opening, request, starts);
}

/* For a row that is unfinished, long, or of several lines. */
ALWAYS_INLINE void find_fault(Classifier *classify, Dialect dialect, Slice data, Slice text,
                              RowExtent row, const ScanRequest *request, Scan *scan) {
    const bool is_doubted = row.end && request->doubted_width;
    const bool is_tabbed = dialect.separator == '\t';
    const bool may_be_rows =
        is_doubted && are_lines_of_width(text, request->doubted_width, &request->dialect);
    const bool is_doubtful =
        may_be_rows || (is_doubted && is_tabbed && slice_count(text, '\t') > row.separators);
    QuoteCheck check = {0};
    if (dialect.quote && dialect.multiline &&
        (is_doubtful || !row.end ||
         !closes_cleanly(classify, slice_from(data, scan->end), text.size, dialect)))
        check = check_quotes(text, request->dialect);
    if (!check.fault && check.holds_lines && is_doubtful) {
        if (may_be_rows && is_tabbed) check.fault = FAULT_QUOTED_ROWS;
        else if (!scan->doubtful_rows++) scan->first_doubtful = scan->end + check.opening;
    }
    if (!check.fault && text.size > request->max_row_bytes)
        check = (QuoteCheck){.fault = FAULT_LONG_ROW};
    scan->fault = check.fault;
    scan->fault_at = scan->end + check.opening;
}

ALWAYS_INLINE Slice without_returns(Slice text, const Dialect *dialect) {
    while (!dialect->is_lines && text.size && text.data[text.size - 1] == '\r' &&
           !is_escaped(text, text.size - 1, dialect))
        text.size--;
    return text;
}

/* The bytes that a line may begin with if it is empty, a comment or the header. */
typedef struct {
    bool has[256];
} Initials;

static Initials doubtful_initials(const ScanRequest *request) {
    const Dialect *dialect = &request->dialect;
    const Slice header = past_padding(request->header, dialect);
    Initials set = {0};
    memset(set.has, true, ' ' + 1);
    set.has[dialect->separator] = set.has[dialect->other_separator] = true;
    set.has[dialect->quote] = true;
    if (dialect->comment.size) set.has[dialect->comment.data[0]] = true;
    if (header.size) set.has[header.data[0]] = set.has[BYTE_ORDER_MARK.data[0]] = true;
    return set;
}

/* Completes the words of a row that was found at `scan->end`, and moves past it. Returns whether
 * the row counts. If the scan must end there, it does not move. */
ALWAYS_INLINE bool finish_row(Classifier *classify, Dialect known, RowExtent row, Slice data,
                              const ScanRequest *request, const Initials *doubtful, size_t number,
                              uint32_t *words, Scan *scan) {
    const Dialect *dialect = &request->dialect;
    const size_t start = scan->end;
    uint32_t *starts = words + ROW_MARKS;
    Slice text = {data.data + start, (row.end ? row.end - 1 : data.size) - start};
    text = without_returns(text, dialect);
    if (row.inner_lines || !row.end || text.size > request->max_row_bytes) {
        find_fault(classify, known, data, text, row, request, scan);
        if (scan->fault || !row.end) return false;
    }
    size_t text_end = start + text.size, cells = row.separators + 1;
    scan->lines += row.inner_lines + 1;
    scan->end = row.end;

    const bool is_doubtful = doubtful->has[data.data[start]];
    const bool empty = is_doubtful && holds_only_empty_cells(text, dialect);
    if (empty && (request->drop & (cells == 1 ? DROP_BLANK : DROP_BARE))) {
        scan->dropped++;
        return false;
    }
    if (is_doubtful && cells == request->header_cells &&
        repeats_header(text, request->header, dialect)) {
        if (!scan->headers++) scan->first_header = start;
        return false;
    }
    if (row.marks_found == request->mark_count) {
        size_t extra = starts[request->mark_count - 1];
        if (!holds_only_empty_cells((Slice){data.data + extra, text_end - extra}, dialect))
            buffer_add_u32(&scan->wide, (uint32_t)number);
    }
    while (dialect->max_cells && request->marks[row.marks_found - 1] >= dialect->max_cells)
        row.marks_found--;
    for (size_t mark = row.marks_found; mark < request->mark_count; mark++)
        starts[mark] = (uint32_t)(text_end + separator_size(dialect));
    if (cells < request->min_cells && !empty) {
        if (!scan->short_rows) scan->first_short = number;
        scan->short_rows++;
    }
    words[ROW_END] = (uint32_t)row.end;
    words[ROW_CELLS] = (uint32_t)cells | (empty && cells > 1 ? ROW_IS_BARE : 0);
    return true;
}

/* Moves past the comment line at `scan->end`, unless it is unfinished or too long. */
static void take_comment(Slice data, const ScanRequest *request, Scan *scan) {
    const Slice rest = slice_from(data, scan->end);
    const size_t size = slice_find(rest, request->dialect.line_end);
    if (size > request->max_row_bytes + 1) {
        scan->fault = FAULT_LONG_ROW;
        scan->fault_at = scan->end;
    } else if (size < rest.size) {
        buffer_add(&scan->comments, rest.data, size + 1);
        scan->end += size + 1;
        scan->lines++;
    }
}

static NO_INLINE bool is_regular(Slice line, const ScanRequest *request) {
    const Dialect *dialect = &request->dialect;
    const Slice text = without_returns((Slice){line.data, line.size - 1}, dialect);
    return !holds_only_empty_cells(text, dialect) && !begins_comment(line, dialect) &&
           !(request->header_cells && repeats_header(text, request->header, dialect));
}

/* Takes listed rows, from `number` on, while they are one line of the table's width that has some
 * text of its own. `finish_row` would have nothing to decide for those. Returns how many. */
static NO_INLINE size_t take_regular_rows(const Delimiters *list, size_t number, size_t count,
                                          const uint8_t *text, uint32_t origin,
                                          const ScanRequest *request, const Initials *doubtful,
                                          uint32_t *restrict words) {
    const Dialect *dialect = &request->dialect;
    const uint32_t *last_mark = request->marks + request->mark_count - 1, width = *last_mark;
    const uint32_t end_origin = origin + (uint32_t)dialect->separator_rest.size;
    const Tally *first = list->row_starts + number, *row = first;
    const int carriage_return = dialect->is_lines ? -1 : '\r';
    if (width < request->min_cells || request->max_row_bytes < MAX_LISTED) return 0;
    if (dialect->max_cells && width > dialect->max_cells) return 0;
    for (; row < first + count; row++) {
        const uint32_t start = tally_bytes(row[0]), end = tally_bytes(row[1]);
        if ((row[1] - row[0]) >> 16 != width - 1u) break;
        if (doubtful->has[text[start]]) {
            if (end - start < 3) break;
            const Slice line = {text + start, end - start}, rest = past_padding(line, dialect);
            const bool has_text = rest.size && !doubtful->has[rest.data[0]];
            if (has_text ? begins_comment(line, dialect) : !is_regular(line, request)) break;
        }
        uint32_t past_text = end;
        if (text[end - 2] == carriage_return) {
            const uint8_t before = text[--past_text - 2];
            if (before == '\r' || before == dialect->escape) break;
        }
        const uint16_t *cell_starts = list->cell_starts + tally_separators(row[0]);
        words[ROW_END] = origin + end;
        words[ROW_CELLS] = width;
        words[ROW_MARKS] = origin + start;
        words += ROW_MARKS + 1;
        for (const uint32_t *mark = request->marks + 1; mark < last_mark; mark++)
            *words++ = origin + cell_starts[*mark - (size_t)1];
        *words++ = end_origin + past_text;
    }
    return (size_t)(row - first);
}

/* `dialect` is the request's, as far as the compiler knows it. */
ALWAYS_INLINE void scan_with(Classifier *classify, Slice data, size_t start, Dialect dialect,
                             const ScanRequest *restrict request, Scan *scan) {
    const Initials doubtful = doubtful_initials(request);
    const size_t row_bytes = 4 * (ROW_MARKS + request->mark_count);
    Delimiters list;
    size_t count = 0, origin = 0, next = 0, last_size = 0;
    list.row_count = 0;
    for (scan->end = start; scan->end < data.size && count < request->max_rows;) {
        start = scan->end;
        if (begins_comment(slice_from(data, start), &request->dialect)) {
            take_comment(data, request, scan);
            if (scan->end == start) break;
            /* A quote or an escape in the comment may have misled the list. */
            if (next == list.row_count) continue;
            if (origin + tally_bytes(list.row_starts[++next]) != scan->end) {
                next = list.row_count;
                last_size = LONG_ROW;
            }
            continue;
        }
        if (next == list.row_count && last_size < LONG_ROW) {
            list_delimiters(classify, slice_from(data, origin = start), dialect, &list);
            next = 0;
        }
        const size_t listed = MIN(list.row_count - next, request->max_rows - count);
        uint32_t *words = (void *)buffer_room(&scan->rows, (listed + 1) * row_bytes);
        if (!words) break;
        size_t taken = take_regular_rows(&list, next, listed, data.data + origin, (uint32_t)origin,
                                         request, &doubtful, words);
        if (taken) {
            next += taken;
            scan->lines += taken;
            scan->end = origin + tally_bytes(list.row_starts[next]);
        } else {
            uint32_t *starts = words + ROW_MARKS;
            RowExtent row;
            if (listed) row = listed_row(&list, next++, origin, request, starts);
            else if (!dialect.multiline) row = follow_line(data, start, request, starts);
            else row = find_row(classify, dialect, data, start, SIZE_MAX, request, starts);
            taken =
                finish_row(classify, dialect, row, data, request, &doubtful, count, words, scan);
            if (scan->end == start) break;
        }
        last_size = (scan->end - start) / (taken + !taken);
        count += taken;
        scan->rows.size += taken * row_bytes;
    }
}

#define DEFINE_SCANNER(path, target)                                                            \
    target static BoundaryScan scan_boundaries_##path(Slice data, Dialect dialect,              \
                                                      LineState state) {                        \
        return scan_boundaries_with(classify_##path, data, dialect, state);                     \
    }                                                                                           \
    target static void scan_##path(Slice data, size_t start, const ScanRequest *request,        \
                                   Scan *scan) {                                                \
        const Dialect dialect = request->dialect;                                               \
        if (is_simple(dialect))                                                                 \
            scan_with(classify_##path, data, start, as_simple(dialect), request, scan);         \
        else scan_with(classify_##path, data, start, dialect, request, scan);                   \
    }

DEFINE_SCANNER(portable, )
#ifdef BASE_VECTOR_NAME
DEFINE_SCANNER(base, )
#endif
#ifdef TARGET_AVX2
DEFINE_SCANNER(avx2, TARGET_AVX2)
#endif

size_t usable_scanners(const Scanner **scanners) {
    static const Scanner all[] = {
        {"portable", scan_boundaries_portable, scan_portable},
#ifdef BASE_VECTOR_NAME
        {BASE_VECTOR_NAME, scan_boundaries_base, scan_base},
#endif
#ifdef TARGET_AVX2
        {"avx2", scan_boundaries_avx2, scan_avx2},
#endif
    };
    size_t count = sizeof all / sizeof *all;
#ifdef TARGET_AVX2
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2")) count--;
#endif
    *scanners = all;
    return count;
}
