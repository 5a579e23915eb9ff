// One cache's policy and its state, chosen at run time. A miss reaches it by one indirect call.
#pragma once

#include <uzone/zone/cache/miss.h>

#include <span>

namespace uzone::internal {

// Each function calls the function of Miss with the same name. The alignment keeps the states of
// two caches from sharing a cache line.
class alignas(128) AnyPolicy {
 public:
  virtual ~AnyPolicy() = default;

  virtual bool alloc(Backend& backend, Front& front, std::span<void*> out) = 0;
  virtual void free(Backend& backend, Front& front, std::span<void* const> items) = 0;
};

template <class Policy>
class AnyPolicyOf final : public AnyPolicy {
 public:
  bool alloc(Backend& backend, Front& front, std::span<void*> out) override {
    return Miss(backend, front).alloc(policy_, out);
  }
  void free(Backend& backend, Front& front, std::span<void* const> items) override {
    Miss(backend, front).free(policy_, items);
  }

 private:
  Policy policy_;
};

}  // namespace uzone::internal
