#include "tools/run/Runner.h"

int main(int argc, char **argv) { return eve::run::compileAndRun({argv + 1, argv + argc}); }
