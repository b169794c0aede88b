#!/bin/sh
# kinds.sh OUT STEPS TICKS OPTION...: profiles each binary that kinds.py built in this directory.
# Twenty rounds of STEPS should take about TICKS hundredths of a second.
out=$1 steps=$2 ticks=$3
shift 3
options=$*

profile() {
	name=$1
	shift
	# shellcheck disable=SC2086
	pmtop -j -S --per-dso -o "$out/$name" $options "$@"
}

launch() {
	name=$1
	shift
	profile "$name" -- "$@"
}

# Starts a workload that prints its pid, and leaves that in $pid.
start() {
	"$@" >ready &
	read -r pid <ready
}

ticks_used() {
	cut -d ' ' -f 14 "/proc/$pid/stat"
}

# Goes by the workload's CPU time, so that a loaded machine gives as many samples.
attach() {
	profile "$1" -p "$pid" -d 0.05 --summary &
	until [ -s "$out/$1" ] || ! kill -0 $!; do sleep 0.02; done
	goal=$(($(ticks_used) + ticks))
	while [ "$(ticks_used)" -lt "$goal" ]; do sleep 0.02; done
	kill "$pid"
	wait
}

# skip_the_rest "KIND...: REASON"
skip_the_rest() {
	echo "$1" >"$out/skipped"
	exit 0
}

mkfifo ready
for kind in bfd-* lld-* dynsym debuglink checksum minidebug cxx rust stripped; do
	[ -x "$kind" ] && launch "$kind" "./$kind" "$steps" 20
done
launch dlopen ./bfd-pie "$steps" 20 dlopen ./libbfd.so
launch fork ./bfd-pie "$steps" 20 fork
launch exec env ./bfd-fixed "$steps" 20
launch vdso ./bfd-pie $((steps / 20)) 10 vdso
launch plt ./bfd-shared $((steps / 10)) 10 plt

start ./bfd-pie "$steps" 0 jit
attach jit
rm "/tmp/perf-$pid.map"

start ./bfd-pie "$steps" 0 thread
attach thread

cp bfd-pie deleted
start ./deleted "$steps" 0
rm deleted
attach deleted

cp bfd-pie replaced
start ./replaced "$steps" 0
cp cxx newer && mv newer replaced
attach replaced

unshare -m true 2>/dev/null ||
	skip_the_rest "deleted-library namespace jit-namespace build-id: needs root and unshare"

mkdir copy && cp bfd-shared libbfd.so copy
start copy/bfd-shared "$steps" 0
rm -r copy
attach deleted-library

# Outside the namespace, the same path holds another program.
mkdir inside && cp cxx inside/program
start unshare -m sh -c "mount -t tmpfs none inside && cp debuglink inside/program &&
	cp debuglink.debug inside && exec inside/program $steps 0"
attach namespace

start unshare -m sh -c "exec 3<bfd-pie && mount -t tmpfs none /tmp &&
	exec /proc/self/fd/3 $steps 0 jit"
attach jit-namespace

[ -d /usr/lib/debug ] || skip_the_rest "build-id: there is no /usr/lib/debug to mount over"
start unshare -m sh -c "mount --bind debug /usr/lib/debug && exec ./build-id $steps 0"
attach build-id
