#include "requote.h"

static inline bool may_delimit(uint8_t byte, const Dialect *dialect) {
    return byte == '\n' || (byte == '\r' && !dialect->is_lines) ||
           may_begin_separator(byte, dialect);
}

/* As `:` does before `::`, the text may begin a separator that the one after it completes. */
static bool begins_delimiter(Slice text, const Dialect *dialect) {
    if (!may_delimit(text.data[0], dialect)) return false;
    if (text.data[0] != dialect->separator) return true;
    const Slice rest = dialect->separator_rest;
    for (size_t at = 1; at <= rest.size; at++) {
        const uint8_t byte = at < text.size    ? text.data[at]
                             : at == text.size ? dialect->separator
                                               : rest.data[at - text.size - 1];
        if (byte != rest.data[at - 1]) return false;
    }
    return true;
}

static bool reads_back(Slice cell, const Dialect *from, const Dialect *to) {
    if (!cell.size) return !to->blanks;
    if (from->quote && cell.data[0] == from->quote) {
        const size_t size = 2 + closing_quote(slice_from(cell, 1), from);
        if (size >= cell.size) return size == cell.size;
    }
    for (size_t at = 0; at < cell.size; at++) {
        if (from->escape && cell.data[at] == from->escape) at++;
        else if (begins_delimiter(slice_from(cell, at), to)) return false;
    }
    return true;
}

/* Empty text is quoted, so that it differs from null. */
static bool needs_no_quote(Slice text, const Dialect *to) {
    for (size_t at = 0; at < text.size; at++) {
        const uint8_t byte = text.data[at];
        if (may_delimit(byte, to) || (byte && (byte == to->quote || byte == to->escape)))
            return false;
    }
    return text.size;
}

bool add_requoted(Buffer *out, Slice span, const Dialect *from, const Dialect *to,
                  bool quotes_strays, Buffer *spare) {
    if (from->blanks) span = without_blanks(span, from);
    const bool has_other_marks = from->quote != to->quote || from->escape != to->escape;
    const bool is_foreign = span.size && !from->is_lines && (from->is_json || has_other_marks);
    const bool is_stray = quotes_strays && peek(span) != to->quote && slice_holds(span, to->quote);
    if (!is_foreign && !is_stray && reads_back(span, from, to)) {
        buffer_add_slice(out, span);
        return true;
    }
    const Slice text = cell_text(span, from, spare);
    if (is_foreign && (needs_no_quote(text, to) || !(text.size || to->quote || to->blanks))) {
        buffer_add_slice(out, text);
        return true;
    }
    const bool escapes = to->escape && text.size;
    if (!escapes && !to->quote) return false;
    if (!escapes) buffer_add_byte(out, to->quote);
    for (size_t at = 0; at < text.size; at++) {
        const uint8_t byte = text.data[at];
        const bool is_quote = to->quote && byte == to->quote;
        if (escapes && (is_quote || byte == to->escape || may_delimit(byte, to)))
            buffer_add_byte(out, to->escape);
        else if (is_quote) buffer_add_byte(out, byte);
        buffer_add_byte(out, byte);
    }
    if (!escapes) buffer_add_byte(out, to->quote);
    return true;
}
