#include <vector>
struct Point { float x; };
__device__ int pick(int) { return 0; }
__device__ int pick(float) { return 1; }
__device__ int undefined(int);
__constant__ int fixed;

__global__ void mistakes(const Point *p, int n) {
  std::vector<int> v;
  v.push_back(1);
  p.x = 1;
  p->x = 2;
  int sized[n];
  pick(1.0);
  pick(p);
  Point q = 3;
  uint_fast8_t known = __half(1);
  throw 1;
  break;
  goto nowhere;
}
class Secret { int hidden; protected: int guarded; public: __device__ virtual int pure() = 0; };
__device__ void uncalled(Secret &s) {
  s.hidden = 1;
  s.guarded = 2;
  Secret abstract;
}
__global__ void links() { undefined(1); }
__global__ void writes() { fixed = 1; }
struct Nothing {};
struct Overlaid { [[no_unique_address]] Nothing nothing; int x; };
typedef float Lanes[4] __attribute__((aligned(16)));
__global__ void lays_out(int *out) {
  out[0] = sizeof(Overlaid);
  out[1] = alignof(Lanes);
}
