# Steps through each of the four runs of calls(), and prints `reached` at every stop.
set debuginfod enabled off
set disable-randomization off
break *calls
run
set $run = 0
while $run < 4
  set var reached = 0
  set $steps = 0
  while reached != 9 && $steps < 200
    next
    printf "reached %d\n", reached
    set $steps = $steps + 1
  end
  set $run = $run + 1
  if $run < 4
    continue
  end
end
# gdb can lose track of a process that exits with a second thread, so do not let it get that far.
kill
