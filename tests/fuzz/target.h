/* A target takes any bytes, and aborts if the kernel gets them wrong. */
#include <assert.h>

#include "bytes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
