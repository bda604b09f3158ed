#include "diff.h"

static inline Slice numbered_row(const Record *record, bool has_slots) {
    return has_slots ? slot_value(record->value, 0) : record->value;
}

static inline Slice row_of(const Record *record, bool has_slots) {
    const Slice numbered = numbered_row(record, has_slots);
    return slice_from(numbered, MIN(NUMBER_SIZE, numbered.size));
}

Matching keep_unmatched(Slice block, bool have_keys, bool have_slots, Buffer *out) {
    Matching matching = {0, {block.data, 0}};
    for (Cogroup group; cogroup_next(&block, &group);) {
        Slice olds = cogroup_side(&group, SIDE_OLD), news = cogroup_side(&group, SIDE_NEW);
        Record old = {0}, new = {0}, second;
        if (!have_keys) {
            for (; olds.size && news.size; matching.same++) {
                record_next(&olds, &old);
                record_next(&news, &new);
            }
        } else {
            Slice more_olds = olds, more_news = news;
            const bool has_old = record_next(&more_olds, &old);
            const bool has_new = record_next(&more_news, &new);
            if (record_next(more_olds.size ? &more_olds : &more_news, &second)) {
                matching.repeated = numbered_row(&second, have_slots);
                break;
            }
            if (has_old && has_new &&
                slice_equal(row_of(&old, have_slots), row_of(&new, have_slots))) {
                matching.same++;
                continue;
            }
        }
        buffer_add_slice(out, olds);
        buffer_add_slice(out, news);
    }
    return matching;
}

/* A database's dump writes null as `\N`, which unescapes to the same text as `\\N`. */
static inline bool is_any_null(Slice span, const Dialect *dialect) {
    return is_null(span, dialect) ||
           (dialect->escape == '\\' && slice_equal(span, slice_of("\\N")));
}

static bool cells_differ(const Rows *rows, size_t row, size_t mark, Buffer spare[2]) {
    const Slice old = cell_span(rows, row, mark);
    const Slice new = cell_span(rows, row + 1, mark);
    if (slice_equal(old, new)) return false;
    return is_any_null(old, &rows->dialect) != is_any_null(new, &rows->dialect) ||
           !slice_equal(rows_text(rows, old, &spare[0]), rows_text(rows, new, &spare[1]));
}

void find_changes(Slice block, const Rows *rows, const ComparedColumn *columns, size_t count,
                  Buffer *changes, Buffer *names) {
    Buffer spare[2] = {{0}}, differing = {0};
    Record record, next;
    for (size_t row = 0; row < rows->count && record_next(&block, &record); row++) {
        Slice ahead = block;
        const bool is_old = record_side(&record) == SIDE_OLD;
        differing.size = 0;
        if (!is_old || row + 1 == rows->count || !record_next(&ahead, &next) ||
            record_side(&next) != SIDE_NEW ||
            !slice_equal(record_group(&record), record_group(&next))) {
            buffer_add_byte(changes, is_old ? REMOVED : ADDED);
            series_add(names, buffer_slice(&differing));
            continue;
        }
        bool differs = false;
        for (const ComparedColumn *column = columns; column < columns + count; column++) {
            if (!cells_differ(rows, row, column->mark, spare)) continue;
            if (differs) buffer_add_byte(&differing, '|');
            buffer_add_slice(&differing, column->name);
            differs = true;
        }
        for (Change change = BEFORE; change <= AFTER; change++) {
            buffer_add_byte(changes, (uint8_t)(differs ? change : UNCHANGED));
            series_add(names, buffer_slice(&differing));
        }
        block = ahead;
        row++;
    }
    free_spare(&spare[0], names);
    free_spare(&spare[1], names);
    free_spare(&differing, names);
}
