// `new` and `delete` in device code, with arrays and virtual destructors.
#include <cstdio>

struct Noisy {
  int id = 0;
  __device__ ~Noisy() { printf("~%d ", id); }
};
struct Named { __device__ virtual char name() { return 'n'; } };
struct Shape { __device__ virtual ~Shape() { printf("~Shape\n"); } };
struct Square : Named, Shape { __device__ ~Square() { printf("~Square "); } };

__global__ void heap(int count) {
  Noisy *row = new Noisy[count];
  for (int i = 0; i < count; i++) row[i].id = i;
  delete[] row;
  delete[] new Noisy[2]{{7}, {8}};
  int *zeros = new int[count](), *five = new int(5);
  printf("%d %d\n", zeros[count - 1], *five);
  delete[] zeros;
  delete five;
  Shape *shape = new Square;
  delete shape;
}

int main() {
  heap<<<1, 1>>>(3);
  return cudaDeviceSynchronize();
}
