/* Combines records as they reach a sorter, so that only one of each key is held and sorted. */
#pragma once

#include "slots.h"
#include "sort.h"

/* In place of sorter_add, for records that are still to be zipped, and one partition. It
 * stops soon after the records have `max_size` bytes. Returns how many it took off `zip`. */
size_t sorter_combine(Sorter *sorter, Zip *zip, size_t max_size);
