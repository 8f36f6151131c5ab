#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <new>
#include <random>
#include <vector>

/// Two square matrices of small whole numbers, whose product is exact in any order, and room for
/// it.
class matrices {
 public:
  explicit matrices(int size) : n_{static_cast<std::size_t>(size)} {
    std::minstd_rand random{1};
    for (auto* host : {&host_a_, &host_b_}) {
      for (std::size_t i = 0; i < n_ * n_; ++i)
        host->push_back(static_cast<float>(random() % 7) - 3);
    }
    void* address = nullptr;
    if (cudaMalloc(&address, 3 * bytes()) != cudaSuccess) throw std::bad_alloc{};
    data_.reset(static_cast<float*>(address), cudaFree);
    cudaMemcpy(a(), host_a_.data(), bytes(), cudaMemcpyHostToDevice);
    cudaMemcpy(b(), host_b_.data(), bytes(), cudaMemcpyHostToDevice);
  }

  [[nodiscard]] float* a() const { return data_.get(); }
  [[nodiscard]] float* b() const { return a() + n_ * n_; }
  [[nodiscard]] float* c() const { return b() + n_ * n_; }

  void clear_product(cudaStream_t stream) const { cudaMemsetAsync(c(), 0xff, bytes(), stream); }

  /// Compares the product's diagonal with the host's. The matrices are stored by rows.
  [[nodiscard]] bool product_is_right() const {
    std::vector<float> diagonal(n_);
    cudaMemcpy2D(diagonal.data(), sizeof(float), c(), (n_ + 1) * sizeof(float), sizeof(float), n_,
                 cudaMemcpyDeviceToHost);
    for (std::size_t i = 0; i < n_; ++i) {
      for (std::size_t k = 0; k < n_; ++k) diagonal[i] -= host_a_[i * n_ + k] * host_b_[k * n_ + i];
      if (diagonal[i] != 0) return false;
    }
    return true;
  }

 private:
  [[nodiscard]] std::size_t bytes() const { return n_ * n_ * sizeof(float); }

  std::size_t n_;
  std::vector<float> host_a_;
  std::vector<float> host_b_;
  std::shared_ptr<float> data_;
};
