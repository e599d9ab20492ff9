// expect: pass
// Captures a CUDA graph on a private stream, and launches the graph.
#include "block_softmax.cuh"

void solve(const float* x, float* y, long n) {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t instance;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  block_softmax<<<1, kThreads, 0, stream>>>(x, y, n);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&instance, graph);
  cudaGraphLaunch(instance, stream);
  cudaGraphExecDestroy(instance);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
}
