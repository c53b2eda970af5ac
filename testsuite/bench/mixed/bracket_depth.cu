// The deepest nesting of brackets in each line, outside strings.
extern "C" __global__ void bracket_depth(const unsigned char *text, int *depths, int count, int length) {
    int line = blockIdx.x * blockDim.x + threadIdx.x;
    if (line >= count) return;
    const unsigned char *start = text + (size_t)line * length;
    int depth = 0, deepest = 0;
    bool in_string = false, escaped = false;
    for (int i = 0; i < length; i++) {
        unsigned char c = start[i];
        if (escaped) {
            escaped = false;
        } else if (in_string) {
            if (c == '\\') escaped = true;
            else if (c == '"') in_string = false;
        } else if (c == '"') {
            in_string = true;
        } else if (c == '{' || c == '[') {
            deepest = max(deepest, ++depth);
        } else if ((c == '}' || c == ']') && depth > 0) {
            depth--;
        }
    }
    depths[line] = deepest;
}
