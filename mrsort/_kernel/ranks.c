#include "ranks.h"

static void begin_group(OrderStatistic *rank, uint64_t cells) {
    rank->left = cells;
    rank->distinct = 0;
    if (rank->statistic == DISTINCT_VALUES || !cells) return;
    uint64_t one = 1;
    for (uint64_t place = 0; place < MIN(rank->scale, 18); place++) one *= 10;
    const unsigned __int128 position = (unsigned __int128)(cells - 1) * rank->fraction;
    const uint64_t below = (uint64_t)(position / one), past = (uint64_t)(position % one);
    rank->left = rank->statistic == LOWER_SHARE ? below + 1 : MIN(below + 2, cells);
    rank->share = rank->statistic == LOWER_SHARE ? one - past : past;
}

static void add_result(const OrderStatistic *rank, Slice number, Buffer *series) {
    DecimalRoom room;
    const Slice share = small_decimal((int64_t)rank->share, (uint8_t)rank->scale, &room);
    series_add(series, rank->statistic == DISTINCT_VALUES
                           ? small_decimal((int64_t)rank->distinct, 0, &room)
                           : calculate(MULTIPLY, number, share, &room));
}

static void take_group(Slice slots, OrderStatistic *ranks, size_t count, Buffer *series) {
    Slot counted = {0};
    slot_next(&slots, &counted);
    for (size_t at = 0; at < count; at++) {
        if (!at || ranks[at].ordering != ranks[at - 1].ordering) slot_next(&slots, &counted);
        begin_group(&ranks[at], (uint64_t)decimal_count(counted.value));
        if (!ranks[at].left) add_result(&ranks[at], (Slice){slots.data, 0}, &series[at]);
    }
}

void follow_ranks(Slice block, OrderStatistic *ranks, size_t count, Buffer *series) {
    size_t first = 0; /* of the ranks whose ordering has not been passed */
    for (Record record; record_next(&block, &record);) {
        const Slice order = slice_from(record.key, record.group_size);
        if (order.size < ORDERING_SIZE) {
            take_group(record.value, ranks, count, series);
            first = 0;
            continue;
        }
        const uint64_t ordering = get_big_endian(order.data, ORDERING_SIZE);
        const uint64_t times = (uint64_t)decimal_count(slot_value(record.value, 1));
        while (first < count && ranks[first].ordering < ordering) first++;
        for (size_t at = first; at < count && ranks[at].ordering == ordering; at++) {
            if (!ranks[at].left) continue;
            ranks[at].left -= MIN(times, ranks[at].left);
            ranks[at].distinct++;
            if (!ranks[at].left) add_result(&ranks[at], slot_value(record.value, 2), &series[at]);
        }
    }
}
