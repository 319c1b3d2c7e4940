// A plugin of a later interface, which also calls what this Headrace lacks.
extern "C" void headrace_function_of_the_future();

extern "C" int headrace_module(int version, void* /*module*/) {
  if (version == 1000) headrace_function_of_the_future();
  return 1000;
}
