# Makes a log and a configuration file, and sums them up with the usual tools.
mkdir -p /srv/app && cd /srv/app || exit
echo '{"service": "checkout", "slow_ms": 400}' >config.json
for ((i = 1; i <= 1000; i++)); do
  echo "GET /api/v$((i % 3)) $((i % 17 ? 200 : 503)) $((i * 37 % 500))"
done >access.log

limit=$(jq .slow_ms config.json)
echo "$(jq -r .service config.json): $(grep -c ' 503 ' access.log) errors"
awk -v limit="$limit" '$4 > limit { print $2 }' access.log | sort | uniq -c | sed 's/$/ is slow/'
