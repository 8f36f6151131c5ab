#include "cuda/runtime/kernel_query.hpp"

#include "cuda/runtime/capture.hpp"
#include "cuda/runtime/tools.hpp"

#include <set>
#include <vector>

namespace bench::detail {
namespace {

CUfunction as_function(CUfunction launched) {
  int unused = 0;
  if (BENCH_DRIVER(cuFuncGetAttribute)(&unused, CU_FUNC_ATTRIBUTE_NUM_REGS, launched) !=
      CUDA_SUCCESS) {
    BENCH_DRIVER(cuKernelGetFunction)(&launched, reinterpret_cast<CUkernel>(launched));
  }
  return launched;
}

bool links_device_runtime(CUfunction function) {
  CUmodule module = nullptr;
  std::size_t bytes = 0;
  return BENCH_DRIVER(cuFuncGetModule)(&module, function) == CUDA_SUCCESS &&
         BENCH_DRIVER(cuModuleGetGlobal)(nullptr, &bytes, module, "__CNPRT_VERSION_NUMBER__") ==
             CUDA_SUCCESS;
}

/// CUDA has no query for dynamic parallelism, but it refuses such a kernel in a device graph.
bool refused_in_device_graph(const CUDA_KERNEL_NODE_PARAMS& kernel) {
  cudaGraph_t created = nullptr;
  check(cudaGraphCreate(&created, 0), "examining a kernel");
  const owned<cudaGraph_t, cudaGraphDestroy> graph{created};
  CUgraphNode node = nullptr;
  BENCH_DRIVER(cuGraphAddKernelNode)(&node, created, nullptr, 0, &kernel);
  cudaGraphExec_t instance = nullptr;
  cudaGraphInstantiateWithFlags(&instance, created, cudaGraphInstantiateFlagDeviceLaunch);
  cudaGetLastError();
  return !graph_exec{instance};
}

}  // namespace

std::optional<int> architecture_of(CUfunction launched) {
  int version = 0;
  BENCH_DRIVER(cuFuncGetAttribute)(&version, CU_FUNC_ATTRIBUTE_PTX_VERSION, as_function(launched));
  return version != 0 ? std::optional{version} : std::nullopt;
}

std::size_t argument_bytes([[maybe_unused]] CUfunction launched) {
  std::size_t bytes = 0;
#if CUDA_VERSION >= 12040
  if (int driver = 0; cudaDriverGetVersion(&driver) != cudaSuccess || driver < 12040) return 0;
  CUfunction function = as_function(launched);
  std::size_t offset = 0;
  std::size_t size = 0;
  for (std::size_t i = 0;
       BENCH_DRIVER(cuFuncGetParamInfo)(function, i, &offset, &size) == CUDA_SUCCESS; ++i) {
    bytes = offset + size;
  }
#endif
  return bytes;
}

std::size_t local_bytes(CUfunction launched) {
  int bytes = 0;
  BENCH_DRIVER(cuFuncGetAttribute)
  (&bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, as_function(launched));
  return static_cast<std::size_t>(bytes);
}

bool launches_from_device(cudaGraph_t graph) {
  // The test is made of calls that fail on purpose, which a sanitizer would report as errors.
  if (find_attached_tool()) return false;
  std::size_t count = 0;
  check(cudaGraphGetNodes(graph, nullptr, &count), "reading the captured graph");
  std::vector<cudaGraphNode_t> nodes(count);
  check(cudaGraphGetNodes(graph, nodes.data(), &count), "reading the captured graph");

  std::set<CUfunction> examined;
  for (cudaGraphNode_t node : nodes) {
    cudaGraphNodeType type{};
    CUDA_KERNEL_NODE_PARAMS kernel{};
    cudaGraphNodeGetType(node, &type);
    if (type != cudaGraphNodeTypeKernel) continue;
    if (BENCH_DRIVER(cuGraphKernelNodeGetParams)(node, &kernel) != CUDA_SUCCESS) continue;
    CUfunction function = kernel.func ? kernel.func : reinterpret_cast<CUfunction>(kernel.kern);
    if (!examined.insert(function).second) continue;
    if (links_device_runtime(as_function(function)) && refused_in_device_graph(kernel)) return true;
  }
  return false;
}

}  // namespace bench::detail
