# Jobs really overlap: three workers answer through a FIFO, quickest first.
mkfifo results
exec 3<>results
for delay in 3 1 2; do
  { sleep "0.$delay"; echo "worker $delay is done" >&3; } &
done
head -n 3 <&3
yes 'and a pipe stops its writer' | head -n 1
