export const files = {
  "orders.csv": "region,item,amount\nnorth,tea,12.5\nsouth,rice,40\nnorth,rice,22\nwest,tea,7.25\nsouth,salt,3\n",
  "users.json": JSON.stringify([
    { name: "ada", roles: ["admin", "dev"] },
    { name: "bo", roles: ["dev"] },
    { name: "cy", roles: [] },
  ]),
};

export const examples: Record<string, string> = {
  "awk, jq and sed": `awk -F, '
  NR > 1 { sum[$1] += $3 }
  END { for (r in sum) printf "%-6s %6.2f\\n", r, sum[r] }
' orders.csv | sort -k2 -rn | tee totals.txt

jq -r '.[] | select(.roles | index("dev")) | .name' users.json |
  sed 's/.*/\\u& writes code/'
`,
  "Jobs overlap": `for worker in slow:0.5 quick:0.2; do
  for round in 1 2 3; do
    sleep "\${worker#*:}"
    echo "\${worker%:*} $round"
  done &
done
wait
`,
  "Pipes stream": `# yes never ends by itself. It stops when head has had enough.
yes | nl | head -3
echo "statuses: \${PIPESTATUS[*]}"
`,
  "A million passes": `total=0
for ((i = 1; i <= 1000000; i++)); do
  ((total += i % 7))
done
echo "$total"
`,
  Archives: `mkdir -p project/src
seq 50000 >project/src/numbers
tar czf project.tar.gz project
ls -lh project.tar.gz project/src
tar xzOf project.tar.gz | sha256sum
`,
  "A loop to stop": `# The page stays responsive. Press Stop, or wait for the time limit.
while :; do :; done
`,
};
