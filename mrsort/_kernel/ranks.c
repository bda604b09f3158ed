#include "ranks.h"

static RankProgress begin_group(const RankRequest *request, size_t count) {
    if (request->statistic == DISTINCT_VALUES || !count) return (RankProgress){count, 0, 0};
    size_t one = 1;
    for (size_t place = 0; place < request->scale; place++) one *= 10;
    const unsigned __int128 position = (unsigned __int128)(count - 1) * request->fraction;
    const size_t below = (size_t)(position / one), past = (size_t)(position % one);
    if (request->statistic == LOWER_SHARE) return (RankProgress){below + 1, one - past, 0};
    return (RankProgress){MIN(below + 2, count), past, 0};
}

size_t follow_ranks(Slice block, const RankRequest *request, RankProgress *progress, Buffer *out) {
    size_t groups = 0;
    DecimalRoom room;
    for (Record record; record_next(&block, &record);) {
        const Slice order = slice_from(record.key, record.group_size);
        Slice found = {block.data, 0};
        if (!order.size) {
            const int64_t count = decimal_count(slot_value(record.value, request->count_slot));
            *progress = begin_group(request, (size_t)count);
        } else if (progress->left && order.size >= ORDERING_SIZE &&
                   get_big_endian(order.data, ORDERING_SIZE) == request->ordering) {
            const size_t times = (size_t)decimal_count(slot_value(record.value, 1));
            progress->left -= MIN(times, progress->left);
            progress->distinct++;
            if (!progress->left) found = slot_value(record.value, 2);
        } else {
            continue;
        }
        if (progress->left) continue;
        const Slice share = small_decimal((int64_t)progress->share, (uint8_t)request->scale, &room);
        series_add(out, request->statistic == DISTINCT_VALUES
                            ? small_decimal((int64_t)progress->distinct, 0, &room)
                            : calculate(MULTIPLY, found, share, &room));
        groups++;
    }
    return groups;
}
