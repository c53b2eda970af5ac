int host_code() { return 1; }
