// Terrain analysis: marks the cells of an elevation map that an observer can see, by walking each line of sight.
extern "C" __global__ void viewshed(const short *elevation, unsigned char *visible, int width, int height,
                                    int observer_x, int observer_y, int mast, int target_height) {
    int target_x = blockIdx.x * blockDim.x + threadIdx.x, target_y = blockIdx.y * blockDim.y + threadIdx.y;
    if (target_x >= width || target_y >= height) return;

    int eye = elevation[observer_y * width + observer_x] + mast;
    int rise = elevation[target_y * width + target_x] + target_height - eye;
    int dx = abs(target_x - observer_x), dy = abs(target_y - observer_y), steps = max(dx, dy);
    int step_x = target_x > observer_x ? 1 : -1, step_y = target_y > observer_y ? 1 : -1;

    // Bresenham's line. Slopes are compared by cross-multiplying, which is exact.
    int x = observer_x, y = observer_y, error = dx - dy;
    bool seen = true;
    for (int step = 1; step < steps; step++) {
        int doubled = 2 * error;
        if (doubled > -dy) {
            error -= dy;
            x += step_x;
        }
        if (doubled < dx) {
            error += dx;
            y += step_y;
        }
        if ((elevation[y * width + x] - eye) * steps > rise * step) {
            seen = false;
            break;
        }
    }
    visible[target_y * width + target_x] = seen;
}
