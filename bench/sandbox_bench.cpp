// What a host pays for a sandbox, and for commands on small and large input.
#include <vshvm/sandbox.h>

#include <benchmark/benchmark.h>
#include <cstdio>
#include <cstdlib>
#include <malloc.h>

namespace vshvm {
namespace {

// A wrong answer must never count as a time.
void run(Sandbox &sandbox, std::string_view script, std::string_view expected = {}) {
  const ExecResult result = sandbox.exec(script);
  if (result.status == 0 && result.out == expected)
    return;
  std::fprintf(stderr, "%s gave status %d and: %s%s\n", std::string(script).c_str(), result.status, result.out.c_str(),
               result.err.c_str());
  std::abort();
}

void createRunDestroy(benchmark::State &state) {
  while (state.KeepRunning()) {
    Sandbox sandbox;
    run(sandbox, "echo hi", "hi\n");
  }
}
BENCHMARK(createRunDestroy);

// Reports the heap that each of many idle sandboxes keeps after running a command.
void idleSize(benchmark::State &state) {
  constexpr size_t kCount = 2000;
  while (state.KeepRunning()) {
    const size_t before = mallinfo2().uordblks;
    std::vector<Sandbox> sandboxes(kCount);
    for (Sandbox &sandbox : sandboxes)
      run(sandbox, "x=1; echo hi | grep 'h.'", "hi\n");
    state.counters["bytes"] = static_cast<double>(mallinfo2().uordblks - before) / kCount;
  }
}
BENCHMARK(idleSize)->Iterations(1);

// The argument is how many files the sandbox has.
void forkAndWrite(benchmark::State &state) {
  Sandbox sandbox;
  for (int64_t number = 0; number < state.range(); ++number)
    sandbox.files().write("/data/" + std::to_string(number / 100) + "/" + std::to_string(number), "text\n");
  while (state.KeepRunning())
    sandbox.fork().files().write("/data/0/new", "text\n");
}
BENCHMARK(forkAndWrite)->Arg(0)->Arg(100000);

// Each round has a fresh fork, so it finds nothing in a cache.
void small(benchmark::State &state, std::string_view script, std::string_view expected) {
  Sandbox sandbox;
  sandbox.files().write("app/config.json", R"({"name": "app", "ports": [80, 443]})");
  sandbox.files().write("app/log", "INFO start 3\nERROR disk 4\nINFO stop 5\n");
  while (state.KeepRunning()) {
    Sandbox fresh = sandbox.fork();
    run(fresh, script, expected);
  }
}
BENCHMARK_CAPTURE(small, nothing, ":", "");
BENCHMARK_CAPTURE(small, grep, "grep -c '^INFO' app/log", "2\n");
BENCHMARK_CAPTURE(small, sed, "sed -n 's/^ERROR //p' app/log", "disk 4\n");
BENCHMARK_CAPTURE(small, awk, "awk '{ sum += $3 } END { print sum }' app/log", "12\n");
BENCHMARK_CAPTURE(small, jq_field, "jq -r .name app/config.json", "app\n");
BENCHMARK_CAPTURE(small, jq_filter, "jq '.ports | map(select(. > 100)) | add' app/config.json", "443\n");
BENCHMARK_CAPTURE(small, pipeline, "cut -d' ' -f1 app/log | sort | uniq | wc -l", "2\n");
BENCHMARK_CAPTURE(small, diff, "diff -u app/log app/config.json | wc -l", "8\n");
BENCHMARK_CAPTURE(small, tar, "tar -czf app.tgz app && tar -tzf app.tgz", "app/\napp/config.json\napp/log\n");
BENCHMARK_CAPTURE(small, bc, "bc <<< 'scale=3; 22/7'", "3.142\n");
BENCHMARK_CAPTURE(small, date, "date -d '2024-02-28 +2 days' +%F", "2024-03-01\n");

void large(benchmark::State &state, std::string_view script, std::string_view expected) {
  Sandbox sandbox;
  run(sandbox, "seq 200000 > numbers");
  while (state.KeepRunning())
    run(sandbox, script, expected);
}
BENCHMARK_CAPTURE(large, loop, "sum=0; for ((i = 0; i < 200000; i++)); do ((sum += i)); done; echo $sum",
                  "19999900000\n");
BENCHMARK_CAPTURE(large, grep, "grep -c '1.*99$' numbers", "1271\n");
BENCHMARK_CAPTURE(large, awk, "awk '{ sum += $1 } END { print sum }' numbers", "20000100000\n");
BENCHMARK_CAPTURE(large, jq, "jq -s add numbers", "20000100000\n");
BENCHMARK_CAPTURE(large, sort, "sort numbers | tail -n 1", "99999\n");
BENCHMARK_CAPTURE(large, gzip, "gzip < numbers | gunzip | wc -l", "200000\n");

} // namespace
} // namespace vshvm
