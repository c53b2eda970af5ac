// Parses lines of comma-separated text, one to a thread: counts the fields and sums those that are whole numbers.
enum State { START, NUMBER, TEXT, QUOTED };

extern "C" __global__ void csv_fields(const char *__restrict__ text, const int *__restrict__ line_starts,
                                      int *__restrict__ field_counts, long long *__restrict__ totals, int lines) {
    int line = blockIdx.x * blockDim.x + threadIdx.x;
    if (line >= lines) return;

    State state = START;
    int fields = 1;
    bool negative = false;
    long long value = 0, total = 0;
    for (int i = line_starts[line]; i < line_starts[line + 1]; i++) {
        char c = text[i];
        if (state == QUOTED) {
            if (c == '"') state = TEXT;
            continue;
        }
        if (c == ',') {
            if (state == NUMBER) total += negative ? -value : value;
            state = START;
            negative = false;
            value = 0;
            fields++;
            continue;
        }
        bool digit = c >= '0' && c <= '9';
        switch (state) {
        case START:
            if (c == '"') state = QUOTED;
            else if (c == '-' || digit) state = NUMBER;
            else if (c != ' ') state = TEXT;
            negative = c == '-';
            if (digit) value = c - '0';
            break;
        case NUMBER:
            if (digit && value < 100000000000000ll) value = value * 10 + (c - '0');
            else state = TEXT;
            break;
        default:
            break;
        }
    }
    if (state == NUMBER) total += negative ? -value : value;
    field_counts[line] = fields;
    totals[line] = total;
}
