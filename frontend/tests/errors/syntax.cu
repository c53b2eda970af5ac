__global__ void first(int *p) {
  int a = 1
  p[0] = a;
  p[1] = * ;
  if (a) p[2] = 0x; else
}
struct Open { int x; }
__global__ void second(int *p) {}
