/* The scanner turns 64 bytes into masks of separators, quotes and line ends.
 *
 * `scan_boundaries` wants only the row ends, and may begin in any state. `scan` takes short rows
 * from a list of their delimiters, and follows a long one through the masks themselves. */
#include "delimiters.h"

enum { LONG_ROW = 400 }; /* from which a list costs more than the branches that it spares */

ALWAYS_INLINE BoundaryScan scan_boundaries_with(Classifier *classify, Slice data, Dialect dialect,
                                                QuoteState state) {
    dialect.quoting &= dialect.multiline;
    Quoting quoting = {state == IN_QUOTES ? UINT64_MAX : 0, state == AT_CELL_START};
    BoundaryScan found = {0};
    size_t at = 0;
    if (!dialect.quoting) { /* every line end closes a row, so those before the last are counted */
        size_t last = data.size - MIN(data.size, 64);
        while (last >= 64 && !classify(data.data + last, dialect).line_ends) last -= 64;
        for (; at + 64 <= last; at += 64)
            found.lines += count_bits(classify(data.data + at, dialect).line_ends);
    }
    for (; at < data.size; at += 64) {
        Masks masks;
        uint64_t inside = read_masks(classify, slice_from(data, at), dialect, &quoting, &masks);
        uint64_t ends = masks.line_ends & ~inside;
        found.lines += (size_t)__builtin_popcountll(masks.line_ends);
        size_t past_last = at + 64 - (size_t)__builtin_clzll(ends | 1);
        found.rows_end = ends ? past_last : found.rows_end;
    }
    found.row_lines = found.lines;
    for (Slice rest = slice_from(data, found.rows_end); found.row_lines; found.row_lines--) {
        const uint8_t *end = memchr(rest.data, dialect.line_end, rest.size);
        if (!end) break;
        rest = slice_from(rest, (size_t)(end - rest.data) + 1);
    }
    found.state = quoting.inside ? IN_QUOTES : quoting.may_open ? AT_CELL_START : IN_PLAIN_CELL;
    return found;
}

static inline bool is_separator(uint8_t byte, Dialect dialect) {
    return byte == dialect.separator || byte == dialect.other_separator;
}

static inline bool holds_only_empty_cells(Slice text, Dialect dialect) {
    for (size_t at = 0; at < text.size; at++) {
        uint8_t byte = text.data[at];
        if (byte == ' ' || byte == '\t' || is_separator(byte, dialect)) continue;
        bool empty_quotes = byte == '"' && at + 1 < text.size && text.data[at + 1] == '"' &&
                            (at + 2 == text.size || is_separator(text.data[at + 2], dialect));
        if (!empty_quotes) return false;
        at++;
    }
    return true;
}

static inline const uint8_t *find_quote(const uint8_t *at, const uint8_t *end) {
    return memchr(at, '"', (size_t)(end - at));
}

/* A quote that is never closed, or is closed lines later by one with text after it, has
 * swallowed other rows. `opening` is set to that quote. */
static Fault check_quotes(Slice row, Dialect dialect, const uint8_t **opening) {
    const uint8_t *at = row.data, *end = row.data + row.size;
    while ((at = find_quote(at, end))) {
        *opening = at++;
        if (*opening > row.data && !is_separator((*opening)[-1], dialect)) continue;
        for (;; at++) { /* to just past the closing quote, over any that are doubled */
            at = find_quote(at, end);
            if (!at) return FAULT_OPEN_QUOTE;
            at++;
            if (at >= end || *at != '"') break;
        }
        while (at < end && *at == ' ' && !is_separator(' ', dialect)) at++;
        if (at < end && !is_separator(*at, dialect) && *at != '\r' &&
            memchr(*opening, dialect.line_end, (size_t)(at - *opening)))
            return FAULT_AFTER_QUOTE;
    }
    return FAULT_NONE;
}

typedef struct {
    size_t end; /* past the line end, or 0 if the data ran out first */
    size_t separators, marks_found, inner_lines;
} RowExtent;

ALWAYS_INLINE RowExtent find_row(Classifier *classify, Slice data, size_t start,
                                 const ScanRequest *request, uint32_t *starts) {
    Quoting quoting = {0, 1};
    RowExtent row = {.marks_found = 1};
    starts[0] = (uint32_t)start;
    for (size_t at = start; at < data.size && !row.end; at += 64) {
        Masks masks;
        uint64_t inside =
            read_masks(classify, slice_from(data, at), request->dialect, &quoting, &masks);
        uint64_t ends = masks.line_ends & ~inside, in_row = ~ends & (ends - 1);
        uint64_t separators = masks.separators & ~inside & in_row;
        size_t lowest = row.separators + 1; /* the cell that the lowest bit begins */
        row.separators += (size_t)__builtin_popcountll(separators);
        row.inner_lines += (size_t)__builtin_popcountll(masks.line_ends & in_row);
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

static inline Slice through_line_end(Slice data, size_t start, Dialect dialect) {
    const uint8_t *end = memchr(data.data + start, dialect.line_end, data.size - start);
    return (Slice){data.data, end ? (size_t)(end - data.data) + 1 : data.size};
}

/* For a row that is one whole line, and was left inside quotes. The quote that opened is text, and
 * any after it come in pairs, so every separator from there on counts. */
static RowExtent ended_at_line(RowExtent row, Slice data, size_t start, ScanRequest request,
                               uint32_t *starts) {
    const uint8_t *opening = data.data + start;
    check_quotes((Slice){opening, data.size - 1 - start}, request.dialect, &opening);
    for (size_t at = (size_t)(opening - data.data); at + 1 < data.size; at++) {
        if (!is_separator(data.data[at], request.dialect)) continue;
        row.separators++;
        if (row.marks_found < request.mark_count &&
            request.marks[row.marks_found] == row.separators)
            starts[row.marks_found++] = (uint32_t)at + 1;
    }
    row.end = data.size;
    row.inner_lines = 0;
    return row;
}

ALWAYS_INLINE RowExtent follow_row(Classifier *classify, Slice data, size_t start,
                                   const ScanRequest *request, uint32_t *starts) {
    const Dialect dialect = request->dialect;
    Slice within = dialect.multiline ? data : through_line_end(data, start, dialect);
    RowExtent row = find_row(classify, within, start, request, starts);
    if (row.end || !row.inner_lines || dialect.multiline) return row;
    return ended_at_line(row, within, start, *request, starts);
}

/* Completes the words of a row that was found at `scan->end`, and moves past it. Returns whether
 * the row counts. If the scan must end there, it does not move. */
ALWAYS_INLINE bool finish_row(RowExtent row, Slice data, const ScanRequest *request, size_t number,
                              uint32_t *words, Scan *scan) {
    const Dialect dialect = request->dialect;
    const size_t start = scan->end;
    uint32_t *starts = words + ROW_MARKS;
    Slice text = {data.data + start, (row.end ? row.end - 1 : data.size) - start};
    while (dialect.quoting && text.size && text.data[text.size - 1] == '\r') text.size--;

    if (row.inner_lines || !row.end || text.size > request->max_row_bytes) {
        const uint8_t *fault_start = text.data;
        if (dialect.quoting && dialect.multiline)
            scan->fault = check_quotes(text, dialect, &fault_start);
        if (!scan->fault && text.size > request->max_row_bytes) {
            scan->fault = FAULT_LONG_ROW;
            fault_start = text.data;
        }
        scan->fault_at = (size_t)(fault_start - data.data);
        if (scan->fault || !row.end) return false;
    }
    size_t text_end = start + text.size, cells = row.separators + 1;
    scan->lines += row.inner_lines + 1;
    scan->end = row.end;

    bool empty = holds_only_empty_cells(text, dialect);
    if (empty && (request->drop & (cells == 1 ? DROP_BLANK : DROP_BARE))) {
        scan->dropped++;
        return false;
    }
    if (row.marks_found == request->mark_count) {
        size_t extra = starts[request->mark_count - 1];
        if (!holds_only_empty_cells((Slice){data.data + extra, text_end - extra}, dialect))
            buffer_add_word(&scan->wide, (uint32_t)number);
    }
    for (size_t mark = row.marks_found; mark < request->mark_count; mark++)
        starts[mark] = (uint32_t)text_end + 1;
    if (cells < request->min_cells && !empty) {
        if (!scan->short_rows) scan->first_short = number;
        scan->short_rows++;
    }
    words[ROW_END] = (uint32_t)row.end;
    words[ROW_CELLS] = (uint32_t)cells | (empty && cells > 1 ? ROW_IS_BARE : 0);
    return true;
}

/* Takes listed rows, from `number` on, while they are one line of the table's width that begins
 * with text. `finish_row` would have nothing to decide for those. Returns how many. */
static NO_INLINE size_t take_regular_rows(const Delimiters *list, size_t number, size_t count,
                                          const uint8_t *text, uint32_t origin,
                                          const ScanRequest *request, uint32_t *restrict words) {
    const Dialect dialect = request->dialect;
    const uint32_t *last_mark = request->marks + request->mark_count - 1, width = *last_mark;
    const Tally *first = list->row_starts + number, *row = first;
    const int carriage_return = dialect.quoting ? '\r' : -1;
    if (width < request->min_cells || request->max_row_bytes < MAX_LISTED) return 0;
    for (; row < first + count; row++) {
        const uint32_t start = tally_bytes(row[0]), end = tally_bytes(row[1]);
        const uint8_t initial = text[start];
        if ((row[1] - row[0]) >> 16 != width - 1u || is_separator(initial, dialect)) break;
        if (initial <= '"' && (initial != '"' || text[start + 1] == '"')) break;
        uint32_t past_text = end;
        if (text[end - 2] == carriage_return && text[--past_text - 2] == '\r') break;
        const uint16_t *cell_starts = list->cell_starts + tally_separators(row[0]);
        words[ROW_END] = origin + end;
        words[ROW_CELLS] = width;
        words[ROW_MARKS] = origin + start;
        words += ROW_MARKS + 1;
        for (const uint32_t *mark = request->marks + 1; mark < last_mark; mark++)
            *words++ = origin + cell_starts[*mark - (size_t)1];
        *words++ = origin + past_text;
    }
    return (size_t)(row - first);
}

ALWAYS_INLINE void scan_with(Classifier *classify, Slice data, size_t start,
                             const ScanRequest *original, Scan *scan) {
    /* A copy cannot alias the output, so it stays in registers. */
    const ScanRequest request = *original;
    const Dialect dialect = request.dialect;
    const size_t row_bytes = 4 * (ROW_MARKS + request.mark_count);
    Delimiters list;
    size_t count = 0, origin = 0, next = 0, last_size = 0;
    list.row_count = 0;
    for (scan->end = start; scan->end < data.size && count < request.max_rows;) {
        start = scan->end;
        if (next == list.row_count && last_size < LONG_ROW) {
            list_delimiters(classify, slice_from(data, origin = start), dialect, &list);
            next = 0;
        }
        const size_t listed = MIN(list.row_count - next, request.max_rows - count);
        uint32_t *words = (void *)buffer_room(&scan->rows, (listed + 1) * row_bytes);
        if (!words) break;
        size_t taken = take_regular_rows(&list, next, listed, data.data + origin, (uint32_t)origin,
                                         original, words);
        if (taken) {
            next += taken;
            scan->lines += taken;
            scan->end = origin + tally_bytes(list.row_starts[next]);
        } else {
            RowExtent row = listed ? listed_row(&list, next++, origin, &request, words + ROW_MARKS)
                                   : follow_row(classify, data, start, &request, words + ROW_MARKS);
            taken = finish_row(row, data, &request, count, words, scan);
            if (scan->end == start) break;
        }
        last_size = (scan->end - start) / (taken + !taken);
        count += taken;
        scan->rows.size += taken * row_bytes;
    }
}

#define DEFINE_SCANNER(path, target)                                                        \
    target static BoundaryScan scan_boundaries_##path(Slice data, Dialect dialect,          \
                                                      QuoteState state) {                   \
        return scan_boundaries_with(classify_##path, data, dialect, state);                 \
    }                                                                                       \
    target static void scan_##path(Slice data, size_t start, const ScanRequest *request,    \
                                   Scan *scan) {                                            \
        scan_with(classify_##path, data, start, request, scan);                             \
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
