// How long `await bash.exec` holds the event loop at a time. It counts CPU time, so that other programs add nothing.
import { setImmediate as nextRound } from "node:timers/promises";

import { Bash } from "vshvm";

const SCRIPTS = {
  "a shell loop": "for ((i = 0; i < 3000000; i++)); do :; done",
  "grep and sed": "seq 3000000 >f; grep -cE '(1|2)+3.*9$' f; sed s/1/2/g f | wc -l",
  sort: "seq 1000000 | sort -r | md5sum",
  awk: "awk 'BEGIN { for (i = 0; i < 1000000; i++) a[i] = i }'",
  jq: "seq 300000 | jq -s 'map({ a: . }) | sort_by(-.a) | length'",
  bc: "echo 'scale=3000; 4*a(1)' | bc -l",
  gzip: "seq 2000000 | gzip | wc -c",
  bzip2: "seq 500000 | bzip2 | wc -c",
  xz: "seq 200000 | xz | wc -c",
  "zstd -19": "seq 100000 | zstd -19 | wc -c",
  "20 MB of output": "seq 3000000",
};

console.log(`${"Pauses, in ms".padEnd(20)}  median longest`);
for (const [name, script] of Object.entries(SCRIPTS)) {
  const bash = new Bash();
  const call = { hasEnded: false };
  const pauses = [];
  let start = process.cpuUsage();
  const result = bash.exec(script).finally(() => (call.hasEnded = true));
  while (!call.hasEnded) {
    await nextRound();
    const { user, system } = process.cpuUsage(start);
    pauses.push((user + system) / 1000);
    start = process.cpuUsage();
  }
  if ((await result).exitCode !== 0) throw new Error(`${name} failed`);
  bash.dispose();
  pauses.sort((left, right) => left - right);
  const figures = [pauses[pauses.length >> 1], pauses.at(-1)];
  console.log(name.padEnd(20) + figures.map((time) => time?.toFixed(1).padStart(8)).join(""));
}
