// The yardstick for minimal.cu's compile time: the same kernel with no harness.

__global__ void kernel() {}

int main() { kernel<<<1, 32>>>(); }
