# make                  builds ./squares
# make CCACHE=ccache    keeps the CUDA objects in ccache
WARPC ?= warpc
WARPCFLAGS ?= -arch=sm_90

# ccache must go by the files that -MD lists, since `warpc -E` shows only what device code sees.
export CCACHE_DEPEND = 1
export CCACHE_COMPILERTYPE = nvcc

squares: main.o squares.o
	$(WARPC) $^ -o $@

%.o: %.cu
	$(CCACHE) $(WARPC) $(WARPCFLAGS) -MD -MF $*.d -c $< -o $@

clean:
	rm -f squares *.o *.d

.PHONY: clean
-include $(wildcard *.d)
