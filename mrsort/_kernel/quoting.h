/* Finds which of 64 bytes are delimiters, and which of those are text because they are inside
 * quotes or escaped.
 *
 * A running XOR over the quotes gives the bytes inside them. That alone would misread `6" nail`. A
 * quote opens only at the start of a cell, or straight after a closing quote, which is how `""`
 * works. Any other opener is text: it is taken out of the mask and the XOR is done again, which
 * costs nothing in files that have none.
 *
 * Escapes, long separators and runs of blanks each refine the masks before that. The scanners are
 * compiled once more for a dialect that `is_simple`, so that it pays for none of them. */
#pragma once

#include "vector.h"

static inline bool is_simple(Dialect dialect) {
    return !dialect.escape && !dialect.blanks && !dialect.separator_rest.size &&
           dialect.spaced_quotes != SPACED_ALWAYS;
}

/* The same dialect, if it is simple. But now the compiler knows. */
ALWAYS_INLINE Dialect as_simple(Dialect dialect) {
    dialect.escape = 0;
    dialect.blanks = false;
    dialect.separator_rest.size = 0;
    dialect.spaced_quotes = dialect.spaced_quotes ? SPACED_IF_CLOSED : SPACED_NEVER;
    return dialect;
}

/* Reads text that begins at a line, and carries from each 64 bytes to the next. */
typedef struct {
    Slice text;
    bool begins_row;
    size_t quotes_end;       /* quotes from here on are text */
    uint64_t inside;         /* all ones or all zeros */
    uint64_t may_open;       /* 1 or 0 */
    uint64_t in_indent;      /* 1 if only blanks have come since a row, or a cell, began */
    uint64_t escaped;        /* these three are of the next bytes */
    uint64_t in_separator, separators;
} MaskReader;

ALWAYS_INLINE MaskReader mask_reader(Slice text, LineState state) {
    const bool begins_row = state == AT_ROW_START;
    return (MaskReader){text, begins_row, SIZE_MAX, state == IN_QUOTES ? UINT64_MAX : 0,
                        .may_open = begins_row, .in_indent = begins_row};
}

static inline uint64_t running_xor(uint64_t bits) {
    bits ^= bits << 1;
    bits ^= bits << 2;
    bits ^= bits << 4;
    bits ^= bits << 8;
    bits ^= bits << 16;
    bits ^= bits << 32;
    return bits;
}

ALWAYS_INLINE uint64_t match(Classifier *classify, const uint8_t *bytes, uint8_t byte) {
    return classify(bytes, (Dialect){.quote = byte}).quotes;
}

ALWAYS_INLINE uint64_t find_escaped(Classifier *classify, const uint8_t *bytes, Dialect dialect,
                                    MaskReader *reader) {
    uint64_t escaped = reader->escaped;
    uint64_t escapes = match(classify, bytes, dialect.escape) & ~escaped;
    reader->escaped = 0;
    while (escapes) {
        const int at = __builtin_ctzll(escapes);
        const uint64_t taken = dialect.crlf && !memcmp(bytes + at + 1, "\r\n", 2) ? 3 : 1;
        escaped |= taken << 1 << at;
        reader->escaped = taken >> (63 - at);
        escapes &= (escapes - 1) & ~escaped;
    }
    return escaped;
}

/* From where their first bytes are, to their last bytes. Of two that overlap, the first counts. */
ALWAYS_INLINE uint64_t find_long_separators(Classifier *classify, const uint8_t *bytes,
                                            uint64_t starts, Slice rest, MaskReader *reader) {
    for (size_t at = 0; at < rest.size; at++)
        starts &= match(classify, bytes + 1 + at, rest.data[at]);
    starts &= ~reader->in_separator;
    for (;;) {
        uint64_t covered = 0;
        for (size_t at = 1; at <= rest.size; at++) covered |= starts << at;
        const uint64_t overlaps = starts & covered;
        if (!overlaps) break;
        starts ^= overlaps & -overlaps;
    }
    const uint64_t ends = starts << rest.size | reader->separators;
    reader->separators = starts >> (64 - rest.size);
    reader->in_separator = reader->separators ? 2 * reader->separators - 1 : 0;
    return ends;
}

/* The runs of `blanks` that follow one of `delimiters`. A sum's carry goes through each. */
ALWAYS_INLINE uint64_t find_indents(uint64_t blanks, uint64_t delimiters, MaskReader *reader) {
    const uint64_t starts = (delimiters << 1 | reader->in_indent) & blanks;
    const uint64_t indents = blanks & ~(blanks + starts);
    reader->in_indent = (indents | delimiters) >> 63;
    return indents;
}

/* For a quote that is not at the start of its cell: whether only spaces come before it, and the
 * whole cell is quoted within this line. */
__attribute__((cold)) static bool opens_after_spaces(Slice text, size_t quote, bool begins_row,
                                                     Dialect dialect) {
    size_t start = quote;
    while (start && text.data[start - 1] == ' ') start--;
    if (start) {
        const uint8_t before = text.data[start - 1];
        const bool is_separator =
            !dialect.separator_rest.size && may_begin_separator(before, &dialect);
        if (!is_separator && before != dialect.line_end) return false;
    }
    if (start ? is_escaped(text, start - 1, &dialect) : !begins_row) return false;
    const Slice rest = slice_from(text, quote + 1);
    const Slice cell = {rest.data, closing_quote(rest, &dialect)};
    return cell.size < rest.size && !slice_holds(cell, dialect.line_end) &&
           ends_cell(slice_from(rest, cell.size + 1), &dialect);
}

/* Leaves only the quotes that open or close, and returns the bytes inside them. */
ALWAYS_INLINE uint64_t find_quoted(uint64_t *quotes, uint64_t before_cells, size_t at,
                                   Dialect dialect, const MaskReader *reader) {
    for (uint64_t may_open = reader->may_open; *quotes;) {
        const uint64_t inside = running_xor(*quotes) ^ reader->inside;
        const uint64_t stray = *quotes & inside & ~((before_cells | *quotes) << 1 | may_open);
        if (__builtin_expect(!stray, 1)) return inside;
        const size_t offset = at + (size_t)__builtin_ctzll(stray);
        if (dialect.spaced_quotes == SPACED_IF_CLOSED && offset &&
            reader->text.data[offset - 1] == ' ' &&
            opens_after_spaces(reader->text, offset, reader->begins_row, dialect))
            may_open |= stray & -stray;
        else *quotes ^= stray & -stray;
    }
    return reader->inside;
}

/* Classifies the next 64 bytes, which are those from `at`, and gives the mask of those that are
 * text whatever they are. A separator's bit is that of its last byte. */
ALWAYS_INLINE uint64_t read_masks(Classifier *classify, size_t at, Dialect dialect,
                                  MaskReader *reader, Masks *masks) {
    const Slice rest = slice_from(reader->text, at);
    const uint8_t *bytes = rest.data;
    uint8_t padded[64 + MAX_SEPARATOR];
    uint64_t present = UINT64_MAX;
    if (__builtin_expect(rest.size < (is_simple(dialect) ? 64 : sizeof padded), 0)) {
        bytes = memcpy(memset(padded, dialect.line_end, sizeof padded), rest.data, rest.size);
        present >>= 64 - MIN(rest.size, 64);
        *masks = classify(bytes, dialect);
        masks->line_ends &= present;
        masks->separators &= present;
    } else {
        *masks = classify(bytes, dialect);
    }
    const uint64_t escaped = dialect.escape ? find_escaped(classify, bytes, dialect, reader) : 0;
    const uint64_t line_ends = masks->line_ends & ~escaped;
    masks->separators &= ~escaped;
    if (dialect.separator_rest.size)
        masks->separators = find_long_separators(classify, bytes, masks->separators,
                                                 dialect.separator_rest, reader);
    uint64_t before_cells = masks->separators | line_ends;
    if (dialect.blanks) { /* the separator is the last of a run that has text on both sides */
        const uint64_t returns = match(classify, bytes, '\r') & ~escaped & ~line_ends & present;
        const uint64_t blanks = masks->separators | returns;
        const uint64_t ends_next = is_blank(bytes[64]) || bytes[64] == dialect.line_end;
        const uint64_t before_text = ~((blanks | line_ends | ~present) >> 1 | ends_next << 63);
        masks->separators = blanks & before_text & ~find_indents(blanks, line_ends, reader);
        before_cells |= returns;
    } else if (dialect.spaced_quotes == SPACED_ALWAYS) {
        before_cells |= find_indents(match(classify, bytes, ' ') & ~escaped, before_cells, reader);
    }
    masks->quotes &= dialect.quote ? ~escaped : 0;
    if (reader->quotes_end != SIZE_MAX && reader->quotes_end < at + 64)
        masks->quotes &= reader->quotes_end > at ? ~(UINT64_MAX << (reader->quotes_end - at)) : 0;
    if (!(masks->quotes | reader->inside)) {
        reader->may_open = before_cells >> 63;
        return escaped;
    }
    const uint64_t inside = find_quoted(&masks->quotes, before_cells, at, dialect, reader);
    reader->inside = -(inside >> 63);
    reader->may_open = (before_cells | masks->quotes) >> 63;
    return inside | escaped;
}
