#include "json_scan.h"

#include "json.h"

typedef struct {
    const uint8_t *data;
    const JsonRequest *request;
    Slice *names;   /* by their cells */
    uint64_t sizes; /* a bit for each name's, which spares most members the hash */
    Buffer name, path;
} Finder;

ALWAYS_INLINE void set_cell(const Finder *finder, uint32_t *cell, Slice value) {
    cell[0] = (uint32_t)(value.data - finder->data);
    cell[1] = cell[0] + (value.data[0] == 'n' ? 0 : (uint32_t)value.size) + 1;
}

/* If a member is repeated, the last counts. Returns the line's end, or NULL. */
ALWAYS_INLINE const uint8_t *find_members(Finder *finder, JsonText *text, const uint8_t *at,
                                          uint32_t *cells, Buffer *unmatched) {
    const uint64_t sizes = finder->sizes;
    for (at = past_empty(at); *at != '}';) {
        JsonChild member;
        if (!(at = take_child(text, at, true, 1, &member))) return NULL;
        Slice name = {member.name.data + 1, member.name.size - 2};
        if (text->has_escape) name = json_string_text(member.name, &finder->name);
        text->has_escape = false;
        const size_t rank =
            sizes >> name.size % 64 & 1 ? text_set_find(&finder->request->names, name) : 0;
        if (rank) set_cell(finder, cells + 2 * (rank - 1), member.value);
        if (rank || !unmatched) continue;
        buffer_add_slice(unmatched, member.name);
        buffer_add_byte(unmatched, '\n');
    }
    at = skip_spaces(at + 1);
    return *at == '\n' ? at : json_fail(text, at);
}

/* A cell that a shorter path has found lies outside this parent, and stays. */
static void find_children(Finder *finder, JsonText *text, size_t parent, uint32_t *cells) {
    const uint32_t start = cells[2 * parent], end = cells[2 * parent + 1];
    const uint8_t *at = finder->data + start;
    if (!start || (*at | 0x20) != '{') return;
    const bool is_object = *at == '{';
    Buffer *path = &finder->path;
    at = past_empty(at);
    for (size_t index = 0; !is_closing(*at); index++) {
        JsonChild child;
        if (!(at = take_child(text, at, is_object, 1, &child))) return;
        path->size = 0;
        buffer_add_slice(path, finder->names[parent]);
        buffer_add_byte(path, '.');
        if (is_object) buffer_add_slice(path, json_string_text(child.name, &finder->name));
        else buffer_add_number(path, index, 1);
        const size_t rank = text_set_find(&finder->request->names, buffer_slice(path));
        if (!rank) continue;
        uint32_t *cell = cells + 2 * (rank - 1);
        if (!*cell || (*cell > start && *cell < end)) set_cell(finder, cell, child.value);
    }
}

ALWAYS_INLINE void clear_cells(uint32_t *cells, size_t count) {
    for (size_t at = 0; at < 2 * count; at++) cells[at] = at % 2;
}

static void scan_lines(Finder *finder, Slice data, JsonScan *scan) {
    const JsonRequest *request = finder->request;
    const size_t row_bytes = 4 * (ROW_MARKS + 2 + 2 * request->count);
    Buffer *unmatched = request->finds_unmatched ? &scan->unmatched : NULL;
    for (uint32_t row = 0; scan->end < data.size && row < request->max_rows;) {
        const uint8_t *start = data.data + scan->end, *first = skip_spaces(start), *end = first;
        uint32_t *words = (void *)buffer_room(&scan->rows, row_bytes);
        if (!words) return;
        uint32_t *cells = words + ROW_MARKS + 2;
        JsonText text = {.end = slice_end(data), .fault = first};
        const size_t earlier_unmatched = scan->unmatched.size;
        clear_cells(cells, request->count);
        if (*first != '\n')
            end = *first == '{' ? find_members(finder, &text, first, cells, unmatched) : NULL;
        const bool is_bad = !end;
        if (is_bad) end = memchr(text.fault, '\n', (size_t)(text.end - text.fault));
        const bool has_return = end > start && end[-1] == '\r';
        if ((size_t)(end - start) - has_return > request->max_row_bytes) return;
        scan->end = (size_t)(end + 1 - data.data);
        scan->lines++;
        if (end == first) continue;
        if (is_bad) {
            const uint32_t fault = *first != '{'                    ? JSON_NOT_OBJECT
                                   : text.is_too_deep               ? JSON_TOO_DEEP
                                   : skip_spaces(text.fault) == end ? JSON_CUT_SHORT
                                                                    : JSON_MALFORMED;
            buffer_add(&scan->faults, (uint32_t[]){row, fault, (uint32_t)(text.fault - start)}, 12);
            clear_cells(cells, request->count);
            scan->unmatched.size = earlier_unmatched;
        }
        for (size_t parent = 0; parent < request->parents; parent++)
            find_children(finder, &text, parent, cells);
        words[ROW_END] = words[ROW_MARKS + 1] = (uint32_t)scan->end;
        words[ROW_CELLS] = ~ROW_IS_BARE;
        words[ROW_MARKS] = (uint32_t)(start - data.data);
        scan->rows.size += row_bytes;
        row++;
    }
}

void scan_json(Slice data, size_t start, const JsonRequest *request, JsonScan *scan) {
    Finder finder = {data.data, request, .names = calloc(request->count + 1, sizeof(Slice))};
    scan->end = start;
    for (size_t at = 0; finder.names && request->count && at <= request->names.mask; at++) {
        const TextSlot slot = request->names.slots[at];
        if (!slot.rank) continue;
        finder.names[slot.rank - 1] = slot.text;
        finder.sizes |= (uint64_t)1 << slot.text.size % 64;
    }
    if (finder.names) scan_lines(&finder, data, scan);
    scan->rows.failed |= !finder.names;
    free_spare(&finder.name, &scan->rows);
    free_spare(&finder.path, &scan->rows);
    free(finder.names);
}
