// As much of FreeRTOS's byte ring buffer as ESPHome's audio code uses, for one thread.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

using TickType_t = uint32_t;
using BaseType_t = int;
using UBaseType_t = unsigned;
constexpr int RINGBUF_TYPE_BYTEBUF = 0, pdPASS = 1, pdFAIL = 0;

struct StaticRingbuffer_t {
  size_t capacity;
  std::vector<uint8_t> waiting, lent;
};
using RingbufHandle_t = StaticRingbuffer_t *;

inline RingbufHandle_t xRingbufferCreateStatic(size_t size, int, uint8_t *, RingbufHandle_t ring) {
  ring->capacity = size;
  return ring;
}

inline void vRingbufferDelete(RingbufHandle_t) {}

inline size_t xRingbufferGetCurFreeSize(RingbufHandle_t ring) {
  return ring->capacity - ring->waiting.size() - ring->lent.size();
}

inline bool xRingbufferSend(RingbufHandle_t ring, const void *data, size_t size, TickType_t) {
  if (size > xRingbufferGetCurFreeSize(ring))
    return false;
  auto bytes = static_cast<const uint8_t *>(data);
  ring->waiting.insert(ring->waiting.end(), bytes, bytes + size);
  return true;
}

inline void *xRingbufferReceiveUpTo(RingbufHandle_t ring, size_t *size, TickType_t, size_t most) {
  *size = ring->lent.empty() ? std::min(most, ring->waiting.size()) : 0;
  if (!*size)
    return nullptr;
  ring->lent.assign(ring->waiting.begin(), ring->waiting.begin() + *size);
  ring->waiting.erase(ring->waiting.begin(), ring->waiting.begin() + *size);
  return ring->lent.data();
}

inline void vRingbufferReturnItem(RingbufHandle_t ring, void *) { ring->lent.clear(); }

inline void vRingbufferGetInfo(RingbufHandle_t ring, void *, void *, void *, void *, UBaseType_t *waiting) {
  *waiting = ring->waiting.size();
}
